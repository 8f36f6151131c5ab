// Finds the quickest of the algorithms that cuBLASLt's heuristic offers for a matrix product.

#include "matrices.hpp"

#include <bench/bench.hpp>

#include <cublasLt.h>

#include <memory_resource>
#include <stdexcept>
#include <string>

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasLtGetStatusString(status)};
}

/// The descriptors for a product of square matrices on tensor cores.
class product {
 public:
  static constexpr std::size_t workspace_bytes = 32 << 20;

  explicit product(int n) {
    const auto size = static_cast<std::uint64_t>(n);
    check(cublasLtCreate(&handle_));
    check(cublasLtMatmulDescCreate(&operation_, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F));
    check(cublasLtMatrixLayoutCreate(&layout_, CUDA_R_32F, size, size, n));
    check(cublasLtMatmulPreferenceCreate(&preference_));
    check(cublasLtMatmulPreferenceSetAttribute(preference_,
                                               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace_bytes, sizeof workspace_bytes));
  }
  product(const product&) = delete;
  product& operator=(const product&) = delete;
  ~product() {
    cublasLtMatmulPreferenceDestroy(preference_);
    cublasLtMatrixLayoutDestroy(layout_);
    cublasLtMatmulDescDestroy(operation_);
    cublasLtDestroy(handle_);
  }

  [[nodiscard]] std::vector<cublasLtMatmulHeuristicResult_t> candidates(int most) const {
    std::vector<cublasLtMatmulHeuristicResult_t> found(static_cast<std::size_t>(most));
    int count = 0;
    check(cublasLtMatmulAlgoGetHeuristic(handle_, operation_, layout_, layout_, layout_, layout_,
                                         preference_, most, found.data(), &count));
    found.resize(static_cast<std::size_t>(count));
    return found;
  }

  /// cuBLASLt stores matrices by columns, so the operands change places.
  void run(const cublasLtMatmulAlgo_t& algorithm, const matrices& m, void* workspace,
           cudaStream_t stream) const {
    const float one = 1;
    const float zero = 0;
    check(cublasLtMatmul(handle_, operation_, &one, m.b(), layout_, m.a(), layout_, &zero, m.c(),
                         layout_, m.c(), layout_, &algorithm, workspace, workspace_bytes, stream));
  }

 private:
  cublasLtHandle_t handle_{};
  cublasLtMatmulDesc_t operation_{};
  cublasLtMatrixLayout_t layout_{};
  cublasLtMatmulPreference_t preference_{};
};

void cublaslt(bench::state& s) {
  const int n = s.axis<int>("n");
  const matrices m{n};
  const product gemm{n};
  void* const workspace = s.memory_resource()->allocate(product::workspace_bytes);
  s.flops(2.0 * n * n * n, bench::arithmetic::tf32);
  s.reset([&](cudaStream_t stream) { m.clear_product(stream); });
  s.check([&] { return m.product_is_right(); });
  int rank = 0;
  for (const auto& candidate : gemm.candidates(64)) {
    s.variant("rank_" + std::to_string(++rank),
              [&, algorithm = candidate.algo](cudaStream_t stream) {
                gemm.run(algorithm, m, workspace, stream);
              });
  }
  s.race();
}
BENCH(cublaslt).axis("n", {512, 1024, 2048});

}  // namespace
