#include <thrust/device_vector.h>
#include <bench/bench.hpp>

__global__ void scale_kernel(float* v, std::size_t n) {
  if (const auto i = blockIdx.x * blockDim.x + threadIdx.x; i < n) v[i] *= -1.f;
}

void scale(bench::state& s) {
  const auto n = s.axis<std::size_t>("n");
  thrust::device_vector<float> v(n, 1.f);  // set-up: once per case, never timed
  s.items(n).bytes(n * sizeof(float), n * sizeof(float));
  s.measure([&](cudaStream_t stream) {  // the body: called many times
    scale_kernel<<<(n + 255) / 256, 256, 0, stream>>>(v.data().get(), n);
  });
}
BENCH(scale).axis("n", {1 << 20, 1 << 24});
BENCH_MAIN();
