// CUB inside NVTX ranges, on a stream of our own. Try: -b normalise --backend cupti,graph

#include <bench/bench.hpp>

#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <cub/device/device_reduce.cuh>

#include <memory>

namespace {

__global__ void divide_kernel(float* v, const float* by) {
  v[blockIdx.x * blockDim.x + threadIdx.x] /= *by;
}

void normalise(bench::state& s) {
  constexpr int n = 1 << 22;
  thrust::device_vector<float> values(n, 1.f), total(1);
  float *v = values.data().get(), *sum = total.data().get();
  std::size_t bytes = 0;
  cub::DeviceReduce::Sum(nullptr, bytes, v, sum, n);
  thrust::device_vector<char> storage(bytes);

  cudaStream_t own = nullptr;
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  const std::shared_ptr<CUstream_st> owner{own, cudaStreamDestroy};
  s.stream(own);

  s.measure([&](cudaStream_t stream) {
    nvtxRangePushA("sum");
    cub::DeviceReduce::Sum(storage.data().get(), bytes, v, sum, n, stream);
    nvtxRangePop();
    nvtxRangePushA("divide");
    divide_kernel<<<n / 256, 256, 0, stream>>>(v, sum);
    nvtxRangePop();
  });
}
BENCH(normalise);

}  // namespace
