// Timing inside a program: no registry, no worker process, no printing but ours.

#include <bench/measure.hpp>

#include <cstdio>

__global__ void iota_kernel(int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i;
}

int main() {
  constexpr int n = 1 << 22;
  int* out = nullptr;
  cudaMalloc(&out, n * sizeof(int));

  for (int block = 128; block <= 1024; block *= 2) {
    const bench::result r = bench::measure(
        [&](cudaStream_t stream) { iota_kernel<<<n / block, block, 0, stream>>>(out); });
    if (r.status != bench::status::ok) {
      std::fprintf(stderr, "%s\n", r.message->c_str());
      return 1;
    }
    std::printf("%4d threads: %.0f ns, found in %.1f ms\n", block, r.time_ns->estimate,
                r.wall_s * 1e3);
  }
  cudaFree(out);
}
