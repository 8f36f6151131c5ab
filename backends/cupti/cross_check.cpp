#include "cupti/cross_check.hpp"

#include "cuda/timing/device_timing.hpp"
#include "cuda/tracing/breakdown.hpp"
#include "model/rates.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <bench/event_sampler.hpp>

#include <algorithm>

namespace bench::detail {
namespace {

/// The quickest and the slowest of these are set aside as possible outliers.
constexpr std::size_t untraced_calls = 6;
/// Tracing is said to have slowed the kernels once it adds this share.
constexpr double tolerated_share = 0.01;

/// Returns the times in order, or none if the gate did not hold or work was left on another stream.
std::vector<double> time_untraced(workload& work) {
  backend_traits cold;
  cold.flushed = true;
  event_sampler events{work, cold};
  const nanoseconds overhead = events.overhead(1).value().time;
  std::vector<double> times;
  for (std::size_t i = 0; i < untraced_calls; ++i) {
    const auto taken = device_timing::current().take(work.stream(), i, {thresholds::shortest_gate},
                                                     [&] { return events.sample(1); });
    if (!taken || taken->seen.work_left) return {};
    times.push_back((taken->time - overhead).count());
  }
  std::sort(times.begin(), times.end());
  return times;
}

bool on_one_stream(const std::vector<operation>& call) {
  return std::all_of(call.begin(), call.end(),
                     [&](auto& op) { return op.stream == call[0].stream; });
}

}  // namespace

std::optional<warning> cross_check(workload& work, const result& finished,
                                   const std::deque<std::vector<operation>>& traced_calls) {
  // Under sustained load the clock has moved by now, and a slow call is not worth repeating.
  const bool comparable = finished.gated && finished.regime == regime::rested &&
                          nanoseconds{finished.time_ns->estimate} < thresholds::slow_call;
  if (!comparable || has_warning(finished, "hidden-work") || has_warning(finished, "throttled"))
    return {};
  const std::vector<double> untraced = time_untraced(work);
  if (untraced.empty()) return std::nullopt;

  const double tick = device_timing::current().timer_tick().count();
  const double hand_over = nanoseconds{thresholds::longest_hand_over}.count();
  if (untraced[1] > 1.05 * finished.time_ns->max + hand_over + tick) return warnings::hidden_work();

  // Tracing always widens the gaps between kernels, so only their own time is compared. Events may
  // miss work on another stream.
  std::vector<double> busy;
  for (const auto& call : traced_calls) {
    if (!on_one_stream(call)) return std::nullopt;
    busy.push_back(busy_time(call).count());
  }
  std::sort(busy.begin(), busy.end());
  const double usual = untraced[untraced_calls - 2] + tick + 1000;
  const bool slowed = busy.front() > usual && busy[busy.size() / 2] > (1 + tolerated_share) * usual;
  return slowed ? std::optional{warnings::tracing_overhead()} : std::nullopt;
}

}  // namespace bench::detail
