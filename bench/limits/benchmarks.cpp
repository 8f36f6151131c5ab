// Tests of the limit and of --explain on a real GPU. check.py judges what they write.
//
// The benchmarks under near/ are twenty kernels whose distance from the limit is known. Each one
// under flaw/ is named for the finding that it should get first, and has a mended twin.

#include "kernels.hpp"
#include "workloads.hpp"

#include <bench/bench.hpp>

#include <cublas_v2.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace {

using bench::arithmetic;
constexpr std::size_t mib = 1 << 20;

/// Random numbers between 0.5 and 1 of either sign, whether they are read as FP64, FP32 or BF16.
template <class T = float>
std::shared_ptr<T> random_numbers(std::size_t bytes) {
  void* data = nullptr;
  if (cudaMalloc(&data, bytes) != cudaSuccess) throw std::bad_alloc{};
  kernels::randomize(data, bytes, 0x807f807f, 0x3f003f00);
  return {static_cast<T*>(data), cudaFree};
}

int attribute(const bench::state& s, cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, s.device());
  return value;
}

int sm_count(const bench::state& s) { return attribute(s, cudaDevAttrMultiProcessorCount); }

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasGetStatusString(status)};
}

/// Three square matrices, and their product by cuBLAS.
class product {
 public:
  product(bench::state& s, int side, arithmetic kind) : side_{side}, kind_{kind} {
    const std::size_t element = kind == arithmetic::fp64 ? 8 : type() == CUDA_R_32F ? 4 : 2;
    const std::size_t bytes = element * static_cast<std::size_t>(side * side);
    for (auto* matrix : {&a, &b, &c}) *matrix = random_numbers<void>(bytes);
    s.flops(2.0 * side * side * side, kind).bytes(2 * bytes, bytes);
  }

  void multiply(cudaStream_t stream) const {
    static cublasHandle_t blas = nullptr;
    if (!blas) check(cublasCreate(&blas));
    check(cublasSetStream(blas, stream));
    const double one_fp64 = 1;
    const float one_fp32 = 1;
    const double zero = 0;  // in either type
    const bool fp64 = kind_ == arithmetic::fp64;
    const auto compute = fp64                        ? CUBLAS_COMPUTE_64F
                         : kind_ == arithmetic::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                     : CUBLAS_COMPUTE_32F;
    check(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, side_, side_, side_,
                       fp64 ? static_cast<const void*>(&one_fp64) : &one_fp32, a.get(), type(),
                       side_, b.get(), type(), side_, &zero, c.get(), type(), side_, compute,
                       CUBLAS_GEMM_DEFAULT));
  }

  std::shared_ptr<void> a, b, c;

 private:
  [[nodiscard]] cudaDataType type() const {
    if (kind_ == arithmetic::fp64) return CUDA_R_64F;
    if (kind_ == arithmetic::fp16) return CUDA_R_16F;
    return kind_ == arithmetic::bf16 ? CUDA_R_16BF : CUDA_R_32F;
  }

  int side_;
  arithmetic kind_;
};

// Near the limit.

void copy(bench::state& s) {
  const auto bytes = s.axis<std::size_t>("MiB") * mib;
  s.bytes(bytes, bytes).measure(workloads::prepare_copy(bytes));
}
BENCH(copy).name("near/copy").axis("MiB", bench::powers_of_two(0, 10, 2));

void sum(bench::state& s) {
  const auto bytes = s.axis<std::size_t>("MiB") * mib;
  const auto in = random_numbers(bytes);
  const auto total = random_numbers(4);
  const int sms = sm_count(s);
  s.bytes(bytes).measure(
      [&](cudaStream_t stream) { kernels::sum(in.get(), total.get(), bytes / 4, sms, stream); });
}
BENCH(sum).name("near/sum").axis("MiB", bench::powers_of_two(0, 10, 2));

template <class T, arithmetic Kind>
void fma_chains(bench::state& s) {
  constexpr int threads = 256;
  constexpr int steps = 2048;
  const int blocks = 8 * sm_count(s);
  const auto out = random_numbers<T>(sizeof(T) * static_cast<std::size_t>(blocks * threads));
  s.flops(2.0 * kernels::fma_chains * steps * blocks * threads, Kind);
  s.measure([&](cudaStream_t stream) { kernels::fma(out.get(), blocks, threads, steps, stream); });
}
BENCH(fma_chains<float, arithmetic::fp32>).name("near/fma_fp32");
BENCH(fma_chains<double, arithmetic::fp64>).name("near/fma_fp64");

template <arithmetic Kind>
void gemm(bench::state& s) {
  const product matrices{s, 4096, Kind};
  s.measure([&](cudaStream_t stream) { matrices.multiply(stream); });
}
BENCH(gemm<arithmetic::fp64>).name("near/gemm_fp64");
BENCH(gemm<arithmetic::fp32>).name("near/gemm_fp32");
BENCH(gemm<arithmetic::tf32>).name("near/gemm_tf32");
BENCH(gemm<arithmetic::bf16>).name("near/gemm_bf16");

void softmax(bench::state& s) {
  constexpr int rows = 8192;
  constexpr std::size_t bytes = sizeof(float) * rows * kernels::softmax_columns;
  const auto in = random_numbers(bytes);
  const auto out = random_numbers(bytes);
  s.bytes(bytes, bytes);
  s.measure([&](cudaStream_t stream) { kernels::softmax(in.get(), out.get(), rows, stream); });
}
BENCH(softmax).name("near/softmax");

void spin(bench::state& s) {
  s.bytes(4096, 4096).flops(1e6);
  s.measure([](cudaStream_t stream) { workloads::spin(std::chrono::microseconds{200}, stream); });
}
BENCH(spin).name("near/spin");

// With a flaw, and without.

bool plant(const std::string& code, void (*function)(bench::state&, bool flawed)) {
  bench::add("flaw/" + code, [=](bench::state& s) {
    function(s, s.axis<std::string>("kernel") == "flawed");
  }).axis("kernel", {"flawed", "mended"});
  return true;
}

constexpr int side = 4096;
constexpr std::size_t matrix_bytes = sizeof(float) * side * side;

/// The input and the output of a copy.
struct buffers {
  explicit buffers(std::size_t bytes) : in{random_numbers(bytes)}, out{random_numbers(bytes)} {}
  std::shared_ptr<float> in, out;
};

void uncoalesced(bench::state& s, bool flawed) {
  const buffers b{matrix_bytes};
  s.bytes(matrix_bytes, matrix_bytes);
  s.measure(
      [&](cudaStream_t stream) { kernels::gather(b.in.get(), b.out.get(), side, flawed, stream); });
}

template <void Kernel(float*, int, bool, cudaStream_t)>
void on_chip(bench::state& s, bool flawed) {
  const auto out = random_numbers(matrix_bytes);
  const int blocks = 24 * sm_count(s);
  s.measure([&](cudaStream_t stream) { Kernel(out.get(), blocks, flawed, stream); });
}

void idle_tensor_cores(bench::state& s, bool flawed) {
  const product m{s, 1024, arithmetic::fp16};
  s.measure([&](cudaStream_t stream) {
    flawed ? kernels::plain_gemm(m.a.get(), m.b.get(), m.c.get(), 1024, stream)
           : m.multiply(stream);
  });
}

constexpr int copy_blocks = matrix_bytes / 16 / 128;

void measure_copy(bench::state& s, int blocks, int shared_bytes, int laps) {
  const buffers b{matrix_bytes};
  s.bytes(matrix_bytes, matrix_bytes);
  s.measure([&](cudaStream_t stream) {
    kernels::copy(b.in.get(), b.out.get(), matrix_bytes, blocks, shared_bytes, laps, stream);
  });
}

void few_blocks(bench::state& s, bool flawed) { measure_copy(s, flawed ? 16 : copy_blocks, 0, 1); }

void occupancy_shared(bench::state& s, bool flawed) {
  const int most = attribute(s, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  measure_copy(s, copy_blocks, flawed ? most : 0, 1);
}

void occupancy_registers(bench::state& s, bool flawed) {
  const buffers b{matrix_bytes};
  s.bytes(matrix_bytes, matrix_bytes);
  s.measure([&](cudaStream_t stream) {
    kernels::rare_path(b.in.get(), b.out.get(), side * side, flawed, stream);
  });
}

/// The call has too many launches for them to be counted one by one, so only tracing sees it.
void local_memory(bench::state& s, bool flawed) {
  const auto out = random_numbers(matrix_bytes);
  const int blocks = 24 * sm_count(s);
  s.measure([&](cudaStream_t stream) {
    for (int i = 0; i < 33; ++i) {
      kernels::stencil(out.get(), blocks, flawed, stream);
      kernels::fma(out.get(), blocks, 256, 1024, stream);
    }
  });
}

void excess_traffic(bench::state& s, bool flawed) {
  measure_copy(s, copy_blocks, 0, flawed ? 4 : 1);
}

void last_wave(bench::state& s, bool flawed) {
  const auto out = random_numbers(matrix_bytes);
  const int wave = attribute(s, cudaDevAttrMaxThreadsPerMultiProcessor) / 1024 * sm_count(s);
  s.measure([&](cudaStream_t stream) {
    kernels::fma(out.get(), flawed ? wave + 1 : wave, 1024, 2048, stream);
  });
}

void launch_gaps(bench::state& s, bool flawed) {
  const auto out = random_numbers(matrix_bytes);
  const int launches = flawed ? 32 : 1;
  const int blocks = sm_count(s);
  s.measure([&](cudaStream_t stream) {
    for (int i = 0; i < launches; ++i)
      kernels::fma(out.get(), blocks, 1024, 512 / launches, stream);
  });
}

/// Each kernel of a call is to get its own finding.
void two_kernels(bench::state& s, bool flawed) {
  const buffers b{matrix_bytes};
  const int blocks = 24 * sm_count(s);
  s.measure([&](cudaStream_t stream) {
    kernels::gather(b.in.get(), b.out.get(), side, flawed, stream);
    kernels::row_sums(b.out.get(), blocks, flawed, stream);
  });
}

[[maybe_unused]] const bool planted =
    plant("uncoalesced", uncoalesced) && plant("bank-conflicts", on_chip<kernels::row_sums>) &&
    plant("spills", on_chip<kernels::stencil>) &&
    plant("divergence", on_chip<kernels::uneven_work>) &&
    plant("idle-tensor-cores", idle_tensor_cores) && plant("few-blocks", few_blocks) &&
    plant("uncoalesced,bank-conflicts", two_kernels) &&
    plant("occupancy-shared", occupancy_shared) && plant("excess-traffic", excess_traffic) &&
    plant("occupancy-registers", occupancy_registers) && plant("local-memory", local_memory) &&
    plant("last-wave", last_wave) && plant("launch-gaps", launch_gaps);

}  // namespace
