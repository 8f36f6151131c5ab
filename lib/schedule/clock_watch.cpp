#include "schedule/clock_watch.hpp"

#include "schedule/device.hpp"
#include "schedule/machine.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// A reading is good to about 0.2%, and one step of an H100's clock is 0.76%.
constexpr double rested_share = 0.992;
/// An H100 runs two steps above its maximum just after heavy load, and may idle one step above it
/// for many seconds. Only the first is worth waiting out.
constexpr double overshoot_share = 1.011;
constexpr seconds poll_interval{0.002};
/// A power-limited clock touches its top now and then long before it stays there.
constexpr std::size_t steady_polls = 10;
constexpr seconds hopeless_after{1};
/// A clock that hovers at a limit gives short runs of good readings. Hope returns with a long one.
constexpr std::size_t hopeful_after = 50;

}  // namespace

bool clock_watch::unrested(device& gpu, double sm_clock_mhz) {
  const bool off = is_off(gpu, sm_clock_mhz);
  good_readings_ = off ? 0 : good_readings_ + 1;
  hopeless_ = hopeless_ && good_readings_ < hopeful_after;
  return off;
}

bool clock_watch::is_off(device& gpu, double sm_clock_mhz) {
  const double top_mhz = gpu.max_sm_clock_mhz().value_or(sm_clock_mhz);
  if (sm_clock_mhz > overshoot_share * top_mhz) return true;
  rested_mhz_ = std::max(rested_mhz_, std::min(sm_clock_mhz, top_mhz));

  // A process that starts on a throttled GPU has never seen better: only the driver can tell.
  const double rated_mhz = gpu.info().sm_clock_mhz.value_or(0);
  return sm_clock_mhz < rested_share * rested_mhz_ ||
         (sm_clock_mhz < rested_share * rated_mhz && gpu.read_telemetry().slowed);
}

bool clock_watch::rest(machine& m, device& gpu, seconds deadline) {
  const auto is_rested = [&] {
    const auto mhz = gpu.sm_clock_mhz();
    return !mhz || !unrested(gpu, *mhz);
  };
  if (is_rested()) return true;
  if (hopeless_) return false;

  const seconds start = m.now();
  std::size_t good_polls = 0;
  while (good_polls < steady_polls && m.now() < deadline) {
    m.sleep(poll_interval);
    good_polls = is_rested() ? good_polls + 1 : 0;
  }
  hopeless_ = good_polls < steady_polls && m.now() - start >= hopeless_after;
  return good_polls > 0;
}

}  // namespace bench::detail
