// Ordinary calls of cuBLASLt and cuFFT, made as their manuals advise. None should draw a warning;
// quiet.py counts those that do.

#include <bench/bench.hpp>

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cufft.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasLtGetStatusString(status)};
}

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error{"cuFFT error " + std::to_string(status)};
}

/// Owns one of cuBLASLt's descriptors.
template <class Handle>
using owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

struct number_format {
  cudaDataType_t type;
  std::size_t size;
  /// A 32-bit word in which every number is 0.5, and the bits of their signs and fractions.
  std::uint32_t one_half;
  std::uint32_t random_bits;
};

constexpr number_format bf16{CUDA_R_16BF, 2, 0x3f003f00, 0x807f807f};
constexpr number_format fp16{CUDA_R_16F, 2, 0x38003800, 0x83ff83ff};
constexpr number_format fp32{CUDA_R_32F, 4, 0x3f000000, 0x807fffff};

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

/// Values between 0.5 and 1 of either sign. The host makes a short run, which the device repeats.
std::shared_ptr<void> random_numbers(std::size_t count, const number_format& format) {
  constexpr std::size_t run_words = 65537;  // a prime, so that a matrix's rows differ
  std::vector<std::uint32_t> run(run_words);
  std::mt19937 random{std::random_device{}()};
  for (auto& word : run) {
    word = format.one_half | (static_cast<std::uint32_t>(random()) & format.random_bits);
  }

  const std::size_t bytes = count * format.size;
  auto data = allocate(bytes);
  auto* const start = static_cast<char*>(data.get());
  std::size_t filled = std::min(bytes, run_words * sizeof(run[0]));
  check(cudaMemcpy(start, run.data(), filled, cudaMemcpyHostToDevice));
  for (; filled < bytes; filled *= 2) {
    const std::size_t more = std::min(filled, bytes - filled);
    check(cudaMemcpy(start + filled, start, more, cudaMemcpyDeviceToDevice));
  }
  check(cudaDeviceSynchronize());
  return data;
}

std::map<int, cublasLtHandle_t> handles;

void create_handle(int device) { check(cublasLtCreate(&handles[device])); }
BENCH_DEVICE_SETUP(create_handle);

owned<cublasLtMatrixLayout_t> layout(const number_format& format, std::size_t rows,
                                     std::size_t columns) {
  cublasLtMatrixLayout_t made = nullptr;
  const auto stride = static_cast<std::int64_t>(rows);
  check(cublasLtMatrixLayoutCreate(&made, format.type, rows, columns, stride));
  return {made, cublasLtMatrixLayoutDestroy};
}

/// A product with its first operand transposed, which is the form that tensor cores prefer.
owned<cublasLtMatmulDesc_t> transposed_product(cublasComputeType_t compute) {
  cublasLtMatmulDesc_t made = nullptr;
  check(cublasLtMatmulDescCreate(&made, compute, CUDA_R_32F));
  owned<cublasLtMatmulDesc_t> product{made, cublasLtMatmulDescDestroy};
  const cublasOperation_t op = CUBLAS_OP_T;
  check(cublasLtMatmulDescSetAttribute(made, CUBLASLT_MATMUL_DESC_TRANSA, &op, sizeof op));
  return product;
}

owned<cublasLtMatmulPreference_t> workspace_limit(std::uint64_t bytes) {
  cublasLtMatmulPreference_t made = nullptr;
  check(cublasLtMatmulPreferenceCreate(&made));
  owned<cublasLtMatmulPreference_t> preference{made, cublasLtMatmulPreferenceDestroy};
  check(cublasLtMatmulPreferenceSetAttribute(made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                                             sizeof bytes));
  return preference;
}

/// Multiplies an n by n matrix and one of n rows and `columns` columns.
void measure_matmul(bench::state& s, std::size_t n, std::size_t columns) {
  const auto type = s.axis<std::string>("type");
  const std::map<std::string, number_format> formats{
      {"bf16", bf16}, {"fp16", fp16}, {"tf32", fp32}, {"fp32", fp32}};
  const number_format& format = formats.at(type);
  const auto product =
      transposed_product(type == "tf32" ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F);
  const auto square = layout(format, n, n);
  const auto panel = layout(format, n, columns);

  constexpr std::size_t workspace_bytes = std::size_t{32} << 20;
  cublasLtHandle_t handle = handles.at(s.device());
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle, product.get(), square.get(), panel.get(),
                                       panel.get(), panel.get(),
                                       workspace_limit(workspace_bytes).get(), 1, &best, &found));
  if (found == 0) {
    s.skip("cuBLASLt has no algorithm for this type on this GPU");
    return;
  }

  const auto a = random_numbers(n * n, format);
  const auto b = random_numbers(n * columns, format);
  const auto c = allocate(n * columns * format.size);
  const auto workspace = allocate(workspace_bytes);
  const float one = 1;
  const float zero = 0;
  s.bytes((n + columns) * n * format.size, columns * n * format.size);
  s.measure([&](cudaStream_t stream) {
    check(cublasLtMatmul(handle, product.get(), &one, a.get(), square.get(), b.get(), panel.get(),
                         &zero, c.get(), panel.get(), c.get(), panel.get(), &best.algo,
                         workspace.get(), workspace_bytes, stream));
  });
}

void matmul(bench::state& s) {
  const auto n = s.axis<std::size_t>("n");
  measure_matmul(s, n, n);
}
BENCH(matmul).axis("type", {"bf16", "fp16", "tf32", "fp32"}).axis("n", {64, 256, 1024, 4096});
BENCH(matmul).name("matmul_large").axis("type", {"bf16"}).axis("n", {8192});

void matmul_skinny(bench::state& s) { measure_matmul(s, s.axis<std::size_t>("n"), 16); }
BENCH(matmul_skinny).axis("type", {"bf16", "fp16"}).axis("n", {8192});

/// Complex transforms, out of place, of `batch` arrays with `rank` sides of length `n`.
void fft(bench::state& s) {
  const auto rank = s.axis<int>("rank");
  const auto batch = s.axis<int>("batch");
  std::vector<int> sides(s.axis<std::size_t>("rank"), s.axis<int>("n"));
  auto points = s.axis<std::size_t>("batch");
  for (const int side : sides) points *= static_cast<std::size_t>(side);

  cufftHandle plan = 0;
  check(cufftPlanMany(&plan, rank, sides.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, batch));
  const std::shared_ptr<void> owner{nullptr, [plan](void*) { cufftDestroy(plan); }};

  const auto in = random_numbers(2 * points, fp32);
  const auto out = allocate(points * sizeof(cufftComplex));
  s.items(points);
  s.measure([&](cudaStream_t stream) {
    check(cufftSetStream(plan, stream));
    check(cufftExecC2C(plan, static_cast<cufftComplex*>(in.get()),
                       static_cast<cufftComplex*>(out.get()), CUFFT_FORWARD));
  });
}
// 1009 is a prime, for which cuFFT has a different algorithm.
BENCH(fft)
    .axis("rank", {1, 1, 1, 1, 1, 2, 3})
    .axis("n", {256, 4096, 1000, 1009, 1 << 22, 2048, 128})
    .axis("batch", {64, 1024, 1024, 256, 1, 1, 1})
    .zip({"rank", "n", "batch"});

}  // namespace
