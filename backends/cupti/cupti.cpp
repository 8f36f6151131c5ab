#include "cuda/timing/device_timing.hpp"
#include "cuda/tracing/recording.hpp"
#include "cuda/tracing/trace.hpp"
#include "model/rates.hpp"
#include "observe/warnings.hpp"

#include <bench/detail/body.hpp>
#include <bench/event_sampler.hpp>

#include <algorithm>
#include <cmath>
#include <deque>

namespace bench::backends {
namespace {

using namespace detail;

/// The quickest and the slowest of these are set aside as possible outliers.
constexpr std::size_t untraced_calls = 6;
/// Tracing is said to have slowed the kernels once it adds this share.
constexpr double tolerated_share = 0.01;

/// Returns the times in order, or none if the gate did not hold, work was left on another stream,
/// or the calls pulled the clock down from that of the result.
std::vector<double> time_untraced(workload& work, double sm_clock_mhz) {
  backend_traits cold;
  cold.flushed = true;
  event_sampler events{work, cold};
  const nanoseconds overhead = events.overhead(1).value().time;
  std::vector<double> times;
  for (std::size_t i = 0; i < untraced_calls; ++i) {
    const auto taken = device_timing::current().take(work.stream(), i, {thresholds::shortest_gate},
                                                     [&] { return events.sample(1); });
    if (!taken || taken->seen.work_left) return {};
    if (taken->seen.sm_clock_mhz < thresholds::reference_clock_share * sm_clock_mhz) return {};
    times.push_back((taken->time - overhead).count());
  }
  std::sort(times.begin(), times.end());
  return times;
}

bool on_one_stream(const std::vector<operation>& call) {
  return std::all_of(call.begin(), call.end(),
                     [&](auto& op) { return op.stream == call[0].stream; });
}

/// Times a few more calls with events and without tracing, which must be stopped. Returns a warning
/// if that shows tracing to have slowed the kernels, or to have missed a part of the work.
std::optional<warning> cross_check(workload& work, const result& finished,
                                   const std::deque<std::vector<operation>>& traced_calls) {
  // Under sustained load the clock has moved by now, and a slow call is not worth repeating.
  const bool comparable = finished.gated && finished.regime == regime::rested &&
                          nanoseconds{finished.time_ns->estimate} < thresholds::slow_call;
  if (!comparable || has_warning(finished, "hidden-work") || has_warning(finished, "throttled"))
    return {};
  const std::vector<double> untraced =
      time_untraced(work, finished.conditions.sm_clock_mhz.value_or(0));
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

/// Makes one call behind the gate after flushing L2, and reads its span from the GPU's timestamps.
class cupti_sampler final : public sampler {
 public:
  explicit cupti_sampler(workload& work) : work_{work} {}

  nanoseconds sample(std::size_t calls) override {
    std::vector<operation> operations = recording_.make_calls(work_, calls, true);
    if (operations.empty()) {
      throw unsupported{"a call of the body queued no kernel, copy or memset"};
    }

    if (recent_.size() == calls_remembered) recent_.pop_front();
    return span(recent_.emplace_back(std::move(operations)));
  }

  void annotate(result& finished) override {
    // The breakdown is of one real call rather than an average, so that its parts add up and it can
    // be drawn.
    const auto distance = [&](const auto& call) {
      return std::abs(span(call).count() - finished.time_ns->estimate);
    };
    const auto typical = std::min_element(recent_.begin(), recent_.end(), [&](auto& a, auto& b) {
      return distance(a) < distance(b);
    });
    finished.breakdown = break_down(*typical, work_.settings().timeline);
    finished.operation_count = typical->size();

    name_operators(*typical, finished.breakdown->operations);
    recording_.tracing().stop();
    if (const auto doubt = cross_check(work_, finished, recent_))
      finished.warnings.push_back(*doubt);
    if (!work_.settings().counters.empty()) add_counters(finished);
  }

 private:
  static constexpr std::size_t calls_remembered = 16;

  /// Makes one more call. It is not gated, since watching a framework's operators is slow.
  void name_operators(const std::vector<operation>& call, std::vector<operation_total>& totals) {
    if (!work_.framework() || !work_.framework()->label_next_call()) return;
    device_timing& timing = device_timing::current();
    timing.begin_sample({});
    try {
      add_operators(totals, call, recording_.make_calls(work_, 1, false));
    } catch (const cupti_error&) {
      work_.synchronize();  // A call that cannot be watched leaves no records, and the time stands.
    }
    timing.end_sample();
  }

  void add_counters(result& finished) {
    const auto readings =
        read_counters(recording_.tracing().library(), work_, {work_.settings().counters});
    finished.counters = combine_counters(readings, {finished.time_ns->estimate});
    for (const warning& w : readings.warnings) finished.warnings.push_back(w);
  }

  workload& work_;
  recording recording_;
  std::deque<std::vector<operation>> recent_;
};

class cupti final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "cupti"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.flushed = t.every_stream = t.breakdown = t.counters = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<cupti_sampler>(work);
  }
};

}  // namespace

std::unique_ptr<backend> make_cupti() { return std::make_unique<cupti>(); }

}  // namespace bench::backends
