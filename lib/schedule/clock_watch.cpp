#include "schedule/clock_watch.hpp"

#include "schedule/device.hpp"
#include "schedule/machine.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// A reading is good to about 0.2%, and one step of an H100's clock is 0.76%.
constexpr double rested_share = 0.992;
constexpr seconds poll_interval{0.002};
/// A power-limited clock touches its top now and then long before it stays there.
constexpr int steady_polls = 10;
constexpr seconds hopeless_after{1};

}  // namespace

bool clock_watch::unrested(device& gpu, double sm_clock_mhz) {
  // For a while after heavy load an H100 runs 1.5% above its nominal maximum.
  const double top_mhz = gpu.max_sm_clock_mhz().value_or(sm_clock_mhz);
  if (rested_share * sm_clock_mhz > top_mhz) return true;
  rested_mhz_ = std::max(rested_mhz_, std::min(sm_clock_mhz, top_mhz));

  // A process that starts on a throttled GPU has never seen better: only the driver can tell.
  const double rated_mhz = gpu.info().sm_clock_mhz.value_or(0);
  const bool slow = sm_clock_mhz < rested_share * rested_mhz_ ||
                    (sm_clock_mhz < rested_share * rated_mhz && gpu.read_telemetry().slowed);
  hopeless_ = hopeless_ && slow;
  return slow;
}

bool clock_watch::rest(machine& m, device& gpu, seconds deadline) {
  const auto is_rested = [&] {
    const auto mhz = gpu.sm_clock_mhz();
    return !mhz || !unrested(gpu, *mhz);
  };
  if (is_rested()) return true;
  if (hopeless_) return false;

  const seconds start = m.now();
  int good_polls = 0;
  while (good_polls < steady_polls && m.now() < deadline) {
    m.sleep(poll_interval);
    good_polls = is_rested() ? good_polls + 1 : 0;
  }
  hopeless_ = good_polls == 0 && m.now() - start >= hopeless_after;
  return good_polls > 0;
}

}  // namespace bench::detail
