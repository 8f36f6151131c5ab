// A backend of your own: one call with whatever the last one left in L2. Try: --backend warm

#include <bench/backend.hpp>

#include <cuda_runtime_api.h>

namespace {

class warm_sampler final : public bench::sampler, bench::timer {
 public:
  explicit warm_sampler(bench::workload& work) : work_{work} {
    cudaEventCreate(&begin_);
    cudaEventCreate(&end_);
  }
  ~warm_sampler() override {
    gate_.reset();  // still shut if the body threw
    cudaEventDestroy(begin_);
    cudaEventDestroy(end_);
  }

  bench::nanoseconds sample(std::size_t calls) override {
    work_.run(*this, calls);
    work_.synchronize();  // throws if any CUDA call has failed
    float ms = 0;
    cudaEventElapsedTime(&ms, begin_, end_);
    return bench::nanoseconds{ms * 1e6};
  }

 private:
  void start() override {
    gate_.emplace(work_.stream());
    cudaEventRecord(begin_, work_.stream());
  }
  void stop() override {
    cudaEventRecord(end_, work_.stream());
    gate_.reset();
  }

  bench::workload& work_;
  cudaEvent_t begin_{};
  cudaEvent_t end_{};
  std::optional<bench::stream_gate> gate_;
};

struct warm final : bench::backend {
  [[nodiscard]] std::string name() const override { return "warm"; }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    return std::make_unique<warm_sampler>(work);
  }
};
BENCH_BACKEND(warm);

}  // namespace
