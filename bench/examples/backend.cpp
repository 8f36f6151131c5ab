// Two backends of your own. Choose them with --backend warm,best3.

#include <bench/event_sampler.hpp>

#include <algorithm>

namespace {

/// One call, which finds in L2 whatever the last one left there.
struct warm final : bench::backend {
  [[nodiscard]] std::string name() const override { return "warm"; }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    return std::make_unique<bench::event_sampler>(work, traits());
  }
};
BENCH_BACKEND(warm);

/// Each sample is the quickest of three cold calls.
struct best_of_three final : bench::event_sampler {
  using event_sampler::event_sampler;
  bench::nanoseconds sample(std::size_t calls) override {
    return std::min(
        {event_sampler::sample(calls), event_sampler::sample(calls), event_sampler::sample(calls)});
  }
};

struct best3 final : bench::backend {
  [[nodiscard]] std::string name() const override { return "best3"; }
  [[nodiscard]] bench::backend_traits traits() const override {
    bench::backend_traits t;
    t.flushed = true;
    return t;
  }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    return std::make_unique<best_of_three>(work, traits());
  }
};
BENCH_BACKEND(best3);

}  // namespace
