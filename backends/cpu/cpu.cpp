#include <bench/backend.hpp>

#include <algorithm>
#include <chrono>
#include <vector>

namespace bench::backends {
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
    // The median of 200 values has a 95% interval of 14 ranks to either side.
    std::sort(empty_regions.begin(), empty_regions.end());
    return timer_overhead{nanoseconds{empty_regions[100]},
                          nanoseconds{(empty_regions[114] - empty_regions[86]) / 2}};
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

std::unique_ptr<backend> make_cpu() { return std::make_unique<cpu>(); }

}  // namespace bench::backends
