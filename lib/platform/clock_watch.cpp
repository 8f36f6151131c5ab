#include "platform/clock_watch.hpp"

#include "platform/context.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>
#include <utility>

namespace bench::detail {

using namespace thresholds;

bool clock_watch::unrested(device& gpu, double sm_clock_mhz) {
  const bool off = is_off(gpu, sm_clock_mhz);
  good_readings_ = off ? 0 : good_readings_ + 1;
  if (good_readings_ >= steady_readings) {
    gave_up_ = false;
    time_off_ = waited_in_vain_ = {};
  }
  return off;
}

bool clock_watch::is_off(device& gpu, double sm_clock_mhz) {
  const double top_mhz = gpu.max_sm_clock_mhz().value_or(sm_clock_mhz);
  if (sm_clock_mhz > overshoot_share * top_mhz) return true;
  if (!settled_) rested_mhz_ = std::max(rested_mhz_, std::min(sm_clock_mhz, top_mhz));

  // Above its rated clock a GPU boosts as it pleases, and a process that starts on a throttled GPU
  // has never seen better. In both cases only the driver can tell.
  const double rated_mhz = gpu.info().sm_clock_mhz.value_or(rested_mhz_);
  return sm_clock_mhz < rested_share * std::min(rested_mhz_, rated_mhz) ||
         (sm_clock_mhz < rested_share * std::max(rested_mhz_, rated_mhz) &&
          gpu.read_telemetry().slowed);
}

bool clock_watch::rest(const context& ctx, seconds deadline) {
  machine& m = ctx.host;
  device& gpu = *ctx.gpu;
  std::optional<double> mhz;
  const auto is_rested = [&] {
    mhz = gpu.sm_clock_mhz();
    return !mhz || !unrested(gpu, *mhz);
  };
  if (is_rested()) return true;
  if (gave_up_) return false;

  const seconds start = m.now();
  time_off_ += shortest_clock_poll;
  seconds good{};
  const auto has_recovered = [&] { return good >= std::min(time_off_, steady_clock_time); };
  while (!has_recovered() && m.now() < deadline) {
    ctx.throw_if_cancelled();
    const seconds pause = std::clamp(time_off_ / 2, shortest_clock_poll, longest_clock_poll);
    m.sleep(pause);
    good += pause;
    if (!is_rested()) time_off_ += std::exchange(good, {});
    if (gpu.read_telemetry().slowed) {
      waited_in_vain_ = {};
    } else if ((waited_in_vain_ += pause) >= longest_recovery / 2 && good == seconds{}) {
      rested_mhz_ = std::min(rested_mhz_, mhz.value());
      settled_ = true;
      waited_in_vain_ = {};
    }
  }
  gave_up_ = !has_recovered() && m.now() - start >= longest_recovery;
  return good > seconds{};
}

}  // namespace bench::detail
