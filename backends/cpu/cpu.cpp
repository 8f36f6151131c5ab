#include "builtin.hpp"
#include "stats/estimate.hpp"

#include <chrono>
#include <vector>

namespace bench::detail {
namespace {

/// A steady clock around the calls. For a GPU body that includes waiting for the device: the time
/// of the launches alone would only mislead.
class cpu_sampler final : public sampler, private timer {
 public:
  explicit cpu_sampler(workload& work) : work_{work} {}

  nanoseconds sample(std::size_t calls) override {
    work_.run(*this, calls);
    return elapsed_;
  }

  /// Reading the clock vanishes in a batch, but not in a call that is timed by itself.
  std::optional<timer_overhead> overhead(std::size_t /*calls*/) override {
    if (!work_.isolated()) return std::nullopt;
    std::vector<double> empty_regions(200);
    for (double& ns : empty_regions) {
      start();
      stop();
      ns = elapsed_.count();
    }
    const estimate cost = locate(empty_regions);
    return timer_overhead{nanoseconds{cost.value}, nanoseconds{cost.half_width.value_or(0)}};
  }

 private:
  using clock = std::chrono::steady_clock;

  void start() override { started_ = clock::now(); }
  void stop() override {
    work_.synchronize();
    elapsed_ = clock::now() - started_;
  }

  workload& work_;
  clock::time_point started_;
  nanoseconds elapsed_{};
};

class cpu final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.batched = t.host_timed = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<cpu_sampler>(work);
  }
};

}  // namespace

backend& cpu_backend() {
  static cpu only;
  return only;
}

}  // namespace bench::detail
