#include "cuda/timing/calibration.hpp"

#include "platform/launch_phases.hpp"
#include "stats/estimate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The overhead varies with the size of a small batch, and has settled by this one.
constexpr std::size_t short_chain = 16;
/// The slope is taken over 32 spins, which brings the events' noise to about 2 ns a spin.
constexpr std::size_t long_chain = short_chain + 32;
/// The calibration may take this much of a call's interval, which is one step of the finest timer.
constexpr double precision_ns = 32;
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
                         const std::function<chain_time(const spin_chain&)>& time) {
  launch_phases phases{seed};
  const auto slope = [&] {
    const auto ns = [&](std::size_t length) {
      return time({plan.slope_path, flush_mode::none, length, phases.random_padding()}).ns;
    };
    return (ns(long_chain) - ns(short_chain)) / (long_chain - short_chain);
  };
  const auto spins = static_cast<double>(plan.timed.length);
  std::vector<double> slopes{slope(), slope()};
  std::vector<double> excess;
  sample_layout layout{tick.count(), launch_phases::block};
  estimate found;
  // Four blocks are enough for a timer that ticks every 32 ns, and a coarser one is given more.
  const auto most_blocks = static_cast<std::size_t>(std::clamp(tick.count() / 32, 4.0, 32.0));
  for (std::size_t blocks = 1; blocks <= most_blocks; ++blocks) {
    // The middle of the latest three outvotes an interruption, and follows a clock that is ramping.
    slopes.push_back(slope());
    const double spin_ns = median({slopes.end() - 3, slopes.end()});
    spin_chain chain = plan.timed;
    for (std::size_t round = 0; round < launch_phases::block; ++round) {
      chain.padding = phases.padding(round);
      const chain_time taken = time(chain);
      excess.push_back(taken.ns - spins * spin_ns);
      layout.phases.push_back(taken.launch % launch_phases::period);
    }
    found = locate(excess, layout);
    if (found.half_width <= precision_ns * spins) break;
  }
  return {nanoseconds{found.value}, nanoseconds{found.half_width.value_or(0)}};
}

}  // namespace bench::detail
