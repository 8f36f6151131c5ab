// cuBLAS from a plain C++ file, with one handle for each device.

#include <bench/bench.hpp>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <map>
#include <memory_resource>
#include <stdexcept>

namespace {

std::map<int, cublasHandle_t> handles;

void create_handle(int device) {
  if (cublasCreate(&handles[device]) != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error{"no cuBLAS"};
}
BENCH_DEVICE_SETUP(create_handle);

void sgemm(bench::state& s) {
  const auto n = s.axis<int>("n");
  const std::size_t bytes = sizeof(float) * s.axis<std::size_t>("n") * s.axis<std::size_t>("n");
  const auto matrix = [&] {  // released with the case
    void* data = s.memory_resource()->allocate(bytes);
    cudaMemsetAsync(data, 0x3c, bytes, s.stream());
    return static_cast<float*>(data);
  };
  float* a = matrix();
  float* b = matrix();
  float* c = matrix();
  const float one = 1;
  const float zero = 0;

  cublasHandle_t blas = handles.at(s.device());
  cublasSetStream(blas, s.stream());
  s.flops(2.0 * n * n * n).bytes(2 * bytes, bytes);
  s.measure([&](cudaStream_t) {
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n);
  });
}
BENCH(sgemm).axis("n", bench::powers_of_two(7, 11));

}  // namespace
