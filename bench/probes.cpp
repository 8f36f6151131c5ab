// Benchmarks that test the harness rather than the GPU. peers/compare.py runs them.

#include "workloads.hpp"

#include <bench/bench.hpp>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>
#include <chrono>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

using namespace std::chrono_literals;

void empty(bench::state& s) { s.measure(workloads::reference().front().prepare()); }
BENCH(empty);

void empty_slow_host(bench::state& s) {
  s.measure([launch = workloads::reference().front().prepare()](cudaStream_t stream) {
    const auto until = std::chrono::steady_clock::now() + 20us;
    while (std::chrono::steady_clock::now() < until) {
    }
    launch(stream);
  });
}
BENCH(empty_slow_host);

void fma_4096(bench::state& s) { s.measure(workloads::prepare_fma(4096)); }
BENCH(fma_4096);

/// Random values between 0.5 and 1 of either sign. Zeros would draw too little power to throttle.
std::shared_ptr<void> random_bf16(std::size_t count) {
  std::vector<std::uint16_t> bits(count);
  std::minstd_rand random{1};
  for (auto& b : bits) b = static_cast<std::uint16_t>(0x3f00 | (random() >> 8 & 0x807f));
  void* data = nullptr;
  if (cudaMalloc(&data, count * sizeof(bits[0])) != cudaSuccess) throw std::bad_alloc{};
  cudaMemcpy(data, bits.data(), count * sizeof(bits[0]), cudaMemcpyHostToDevice);
  return {data, cudaFree};
}

void gemm_sustained(bench::state& s) {
  constexpr int n = 8192;
  // Never freed, so that the next benchmark follows the load at once.
  static const auto* const m = new std::array<std::shared_ptr<void>, 3>{
      random_bf16(n * n), random_bf16(n * n), random_bf16(n * n)};
  static cublasHandle_t blas = nullptr;
  if (!blas && cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{"no cuBLAS"};

  const float one = 1;
  const float zero = 0;
  cublasSetStream(blas, s.stream());
  s.flops(2.0 * n * n * n, bench::arithmetic::bf16);
  s.measure([&](cudaStream_t) {
    cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, (*m)[0].get(), CUDA_R_16BF, n,
                 (*m)[1].get(), CUDA_R_16BF, n, &zero, (*m)[2].get(), CUDA_R_16BF, n,
                 CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  });
}
BENCH(gemm_sustained).sustain(3s);
BENCH(fma_4096).name("fma_4096_after_gemm");

void many(bench::state& s) {
  s.measure([i = s.axis<int>("i")] { bench::do_not_optimize(i); });
}
BENCH(many).cpu().axis("i", {1});

}  // namespace
