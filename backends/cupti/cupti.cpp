#include "cuda/tracing/breakdown.hpp"
#include "cuda/tracing/profiler.hpp"
#include "cuda/tracing/recording.hpp"
#include "cupti/cross_check.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace bench::backends {
namespace {

using namespace detail;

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

    recording_.tracing().stop();
    if (const auto doubt = cross_check(work_, finished, recent_))
      finished.warnings.push_back(*doubt);
    if (!work_.settings().counters.empty()) add_counters(finished);
  }

 private:
  static constexpr std::size_t calls_remembered = 16;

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
