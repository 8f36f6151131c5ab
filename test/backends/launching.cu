// Kernels in a module that has CUDA's device runtime.

#include "kernels.hpp"

namespace kernels {

__global__ void child_kernel(int us) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < us * 1000ULL);
}

__global__ void parent_kernel(int child_us) {
  child_kernel<<<1, 1, 0, cudaStreamFireAndForget>>>(child_us);
}

void parent(int child_us, cudaStream_t stream) { parent_kernel<<<1, 1, 0, stream>>>(child_us); }
void childless(int us, cudaStream_t stream) { child_kernel<<<1, 1, 0, stream>>>(us); }

}  // namespace kernels
