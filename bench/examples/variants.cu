// Variants of one body, and inputs that stay cold under every backend.

#include <bench/bench.hpp>
#include <bench/rotating.hpp>

#include <thrust/device_vector.h>

namespace {

constexpr std::size_t n = 1 << 20;

template <class Word>
__global__ void negate_kernel(float* data) {
  Word w = reinterpret_cast<Word*>(data)[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned i = 0; i < sizeof(Word) / sizeof(float); ++i) reinterpret_cast<float*>(&w)[i] *= -1;
  reinterpret_cast<Word*>(data)[blockIdx.x * blockDim.x + threadIdx.x] = w;
}

template <class Word>
void launch_negate(thrust::device_vector<float>& v, cudaStream_t stream) {
  negate_kernel<Word><<<n * sizeof(float) / sizeof(Word) / 256, 256, 0, stream>>>(v.data().get());
}

void negate(bench::state& s) {
  thrust::device_vector<float> v(n, 1.f);
  s.variant("scalar", [&](cudaStream_t stream) { launch_negate<float>(v, stream); });
  s.variant("vector", [&](cudaStream_t stream) { launch_negate<float4>(v, stream); });
  s.measure();
}
BENCH(negate);

void negate_rotating(bench::state& s) {
  bench::rotating inputs{s, n * sizeof(float), [] { return thrust::device_vector<float>(n, 1.f); }};
  s.measure([&](cudaStream_t stream) { launch_negate<float4>(inputs.next(), stream); });
}
BENCH(negate_rotating);

}  // namespace
