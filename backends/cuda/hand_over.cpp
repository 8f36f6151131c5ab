#include "cuda/hand_over.hpp"

#include "cuda/observe.hpp"
#include "cuda/tracing/breakdown.hpp"
#include "schedule/launch_phases.hpp"
#include "schedule/thresholds.hpp"
#include "stats/estimate.hpp"

#include <bench/event_sampler.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bench::detail {

std::optional<timer_overhead> measure_hand_over(device& gpu, workload& work, gate_timeout timeout) {
  event_sampler events{work, {}};
  const timer_overhead plain = events.overhead(1).value();
  launch_phases phases{0};
  std::vector<double> by_events;
  std::vector<double> by_timestamps;
  const auto deadline =
      std::chrono::steady_clock::now() + thresholds::budget_share * work.settings().timeout;
  for (std::size_t round = 0; round < 4 * launch_phases::block; ++round) {
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;  // Its reset is slow.
    gpu.shift_launch_phase(work.stream(), phases.padding(round));
    if (round < launch_phases::block) {
      const call_record record = watch(gpu, work, timeout, 1).record;
      if (!record.traced || record.gate_expired) return std::nullopt;
      by_timestamps.push_back(span(record.traced->body).count());
    } else {
      gpu.begin_sample(timeout);
      by_events.push_back((events.sample(1) - plain.time).count());
      if (gpu.end_sample().gate_expired) return std::nullopt;
    }
  }
  const sample_layout layout{gpu.timer_tick().count(), launch_phases::block};
  const estimate longer = locate(by_events, layout);
  const estimate shorter = locate(by_timestamps, layout);
  // Tracing widens the gaps within a call, so for several operations this errs on the low side.
  const nanoseconds most = thresholds::longest_hand_over;
  return {{std::clamp(nanoseconds{longer.value - shorter.value}, nanoseconds{}, most),
           std::min(nanoseconds{std::hypot(*longer.half_width, *shorter.half_width)}, most)}};
}

}  // namespace bench::detail
