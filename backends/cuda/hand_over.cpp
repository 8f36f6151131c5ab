#include "cuda/hand_over.hpp"

#include "cuda/trace_calls.hpp"
#include "cuda/tracing/breakdown.hpp"
#include "cuda/tracing/tracer.hpp"
#include "platform/launch_phases.hpp"
#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <bench/event_sampler.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bench::detail {
namespace {

using clock = std::chrono::steady_clock;

/// From three blocks on, the launch phases cancel in the interval.
constexpr std::size_t most_blocks = 3;

/// Times one body in both ways, a block at a time.
class two_timers {
 public:
  two_timers(device& gpu, workload& work, const backend_traits& traits, gate_timeout timeout)
      : gpu_{gpu}, work_{work}, events_{work, traits}, flushed_{traits.flushed}, gate_{timeout} {}

  /// Returns false if the gate timed out, or the time is up.
  bool add_blocks() {
    if (!add_block(by_events_, [&] { return events_.sample(1) - plain_overhead_; })) return false;
    const tracing_scope scope;
    return add_block(by_timestamps_, [&] { return span(trace_calls(work_, 1, flushed_)); });
  }

  /// Tracing widens the gaps within a call, so for several operations this errs on the low side.
  [[nodiscard]] timer_overhead difference() const {
    const sample_layout layout{gpu_.timer_tick().count(), launch_phases::block};
    const estimate longer = locate(by_events_, layout);
    const estimate shorter = locate(by_timestamps_, layout);
    return {nanoseconds{longer.value - shorter.value},
            nanoseconds{std::hypot(*longer.half_width, *shorter.half_width)}};
  }

  [[nodiscard]] bool is_precise() const {
    const settings& config = work_.settings();
    const nanoseconds call{median(by_timestamps_)};
    return difference().uncertainty <=
           std::max<nanoseconds>(config.precision_percent / 100 * call, config.precision_floor);
  }

 private:
  template <class Sample>
  bool add_block(std::vector<double>& times_ns, Sample sample) {
    for (std::size_t round = 0; round < launch_phases::block; ++round) {
      gpu_.shift_launch_phase(work_.stream(), phases_.padding(round));
      gpu_.begin_sample(gate_);
      times_ns.push_back(sample().count());
      const bool late = clock::now() - began_ > thresholds::budget_share * work_.settings().timeout;
      if (gpu_.end_sample().gate_expired || late) return false;
    }
    return true;
  }

  device& gpu_;
  workload& work_;
  event_sampler events_;
  bool flushed_;
  gate_timeout gate_;
  nanoseconds plain_overhead_ = events_.overhead(1).value().time;
  clock::time_point began_ = clock::now();
  launch_phases phases_{0};
  std::vector<double> by_events_;
  std::vector<double> by_timestamps_;
};

}  // namespace

std::optional<timer_overhead> measure_hand_over(device& gpu, workload& work,
                                                const backend_traits& traits,
                                                gate_timeout timeout) try {
  if (tracer::instance().trouble()) return std::nullopt;
  two_timers timers{gpu, work, traits, timeout};
  timer_overhead found;
  for (std::size_t blocks = 0; blocks < most_blocks && timers.add_blocks(); ++blocks) {
    found = timers.difference();
    if (timers.is_precise()) break;
  }
  found.time = std::min<nanoseconds>(found.time, thresholds::longest_hand_over);
  return found.time > found.uncertainty ? std::optional{found} : std::nullopt;
} catch (const cupti_error& e) {
  tracer::instance().note_trouble(e.what());
  return std::nullopt;
}

}  // namespace bench::detail
