#include "cuda/timing/calibration.hpp"

#include "stats/estimate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The overhead varies with the size of a small batch, and has settled by this one.
constexpr std::size_t short_chain = 16;
/// The slope is taken over 64 probes, which brings the events' noise below 2 ns a probe.
constexpr std::size_t long_chain = short_chain + 64;
constexpr int samples_per_round = 16;

}  // namespace

calibration_plan plan_calibration(const backend_traits& traits, bool isolated, flush_mode flush,
                                  std::size_t calls) {
  const probe_chain timed{traits.captured ? launch_path::graph : launch_path::stream,
                          traits.flushed ? flush : flush_mode::none, std::min(calls, short_chain)};
  // Only a call in a queued batch has a neighbour, and so a gap between launches to be charged
  // with.
  const bool queued_batch = traits.batched && !traits.captured && !isolated;
  return {timed, queued_batch ? launch_path::stream : launch_path::graph};
}

timer_overhead calibrate(const calibration_plan& plan,
                         const std::function<double(const probe_chain&)>& time_ns) {
  const auto slope = [&] {
    const double longer = time_ns({plan.slope_path, flush_mode::none, long_chain});
    const double shorter = time_ns({plan.slope_path, flush_mode::none, short_chain});
    return (longer - shorter) / (long_chain - short_chain);
  };
  // A batch divides the error among its calls, and so needs fewer rounds.
  const std::size_t probes = plan.timed.length;
  const int rounds = probes == 1 ? 4 : probes < short_chain ? 2 : 1;
  std::vector<double> excess;
  for (int round = 0; round < rounds; ++round) {
    // The slope is taken in each round, in case the clock is still ramping. With few rounds to
    // outvote a disturbed slope, it is the middle of three.
    const double probe_ns = probes == 1 ? slope() : median({slope(), slope(), slope()});
    for (int i = 0; i < samples_per_round; ++i) {
      excess.push_back(time_ns(plan.timed) - static_cast<double>(probes) * probe_ns);
    }
  }
  const estimate found = locate(excess);
  return {nanoseconds{found.value}, nanoseconds{found.half_width.value_or(0)}};
}

}  // namespace bench::detail
