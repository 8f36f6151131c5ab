#include "cuda/timing/calibration.hpp"

#include "platform/launch_phases.hpp"
#include "stats/estimate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The overhead varies with the size of a small batch, and has settled by this one.
constexpr std::size_t short_chain = 16;
/// The slope is taken over 64 spins, which brings the events' noise below 2 ns a spin.
constexpr std::size_t long_chain = short_chain + 64;
/// The calibration may take this much of a call's interval, which is a third of the default floor.
constexpr double precision_ns = 16;
}  // namespace

calibration_plan plan_calibration(const backend_traits& traits, bool isolated, flush_mode flush,
                                  std::size_t calls) {
  const launch_path replayed = isolated ? launch_path::uploaded_graph : launch_path::graph;
  const spin_chain timed{traits.captured ? replayed : launch_path::stream,
                         traits.flushed ? flush : flush_mode::none, std::min(calls, short_chain)};
  // Only a call in a queued batch has a neighbour, and so a gap between launches to be charged
  // with.
  const bool queued_batch = traits.batched && !traits.captured && !isolated;
  return {timed, queued_batch ? launch_path::stream : launch_path::graph};
}

timer_overhead calibrate(const calibration_plan& plan, nanoseconds tick, std::size_t seed,
                         const std::function<double(const spin_chain&)>& time_ns) {
  launch_phases phases{seed};
  const auto slope = [&] {
    const double longer =
        time_ns({plan.slope_path, flush_mode::none, long_chain, phases.random_padding()});
    const double shorter =
        time_ns({plan.slope_path, flush_mode::none, short_chain, phases.random_padding()});
    return (longer - shorter) / (long_chain - short_chain);
  };
  const auto spins = static_cast<double>(plan.timed.length);
  std::vector<double> excess;
  estimate found;
  // Four blocks are enough for a timer that ticks every 32 ns, and a coarser one is given more.
  const auto most_blocks = static_cast<std::size_t>(std::clamp(tick.count() / 32, 4.0, 32.0));
  for (std::size_t blocks = 1; blocks <= most_blocks; ++blocks) {
    // This is taken for each block, in case the clock is still ramping. A batch may need only one
    // block, so its slope is the middle of three.
    const double spin_ns = spins == 1 ? slope() : median({slope(), slope(), slope()});
    spin_chain chain = plan.timed;
    for (std::size_t round = 0; round < launch_phases::block; ++round) {
      chain.padding = phases.padding(round);
      excess.push_back(time_ns(chain) - spins * spin_ns);
    }
    found = locate(excess, {tick.count(), launch_phases::block});
    const bool slopes_outvoted = spins > 1 || blocks >= 3;
    if (slopes_outvoted && found.half_width <= precision_ns * spins) break;
  }
  return {nanoseconds{found.value}, nanoseconds{found.half_width.value_or(0)}};
}

}  // namespace bench::detail
