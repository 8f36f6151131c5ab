#include "kernels.hpp"

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

namespace kernels {
namespace {

__device__ void wait_us(int us) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < us * 1000ULL);
}

struct ballast {
  int us[1000];
};

__global__ void spin_kernel(int us) { wait_us(us); }
__global__ void side_kernel(int us) { wait_us(us); }
__global__ void late_kernel(int us) { wait_us(us); }
__global__ void bulky_kernel(ballast b) { wait_us(b.us[0]); }
__global__ void increment_kernel(int* counter) { ++*counter; }

__global__ void read_kernel(const uint4* data) {
  const uint4 v = data[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  if ((v.x ^ v.y ^ v.z ^ v.w) == 0xdeadbeef) wait_us(1);
}

}  // namespace

void spin(int us, cudaStream_t stream) { spin_kernel<<<1, 1, 0, stream>>>(us); }
void side(int us, cudaStream_t stream) { side_kernel<<<1, 1, 0, stream>>>(us); }
void late(int us, cudaStream_t stream) { late_kernel<<<1, 1, 0, stream>>>(us); }
void bulky(int us, cudaStream_t stream) { bulky_kernel<<<1, 1, 0, stream>>>({{us}}); }
const void* spin_symbol() { return reinterpret_cast<const void*>(spin_kernel); }

void read(const void* data, std::size_t bytes, cudaStream_t stream) {
  read_kernel<<<bytes / sizeof(uint4) / 256, 256, 0, stream>>>(static_cast<const uint4*>(data));
}
void increment(int* counter, cudaStream_t stream) {
  increment_kernel<<<1, 1, 0, stream>>>(counter);
}
void write_to_null(cudaStream_t stream) { increment(nullptr, stream); }
void too_many_threads(cudaStream_t stream) { spin_kernel<<<1, 4096, 0, stream>>>(1); }

int thrust_sum(const int* data, std::size_t count, cudaStream_t stream) {
  return thrust::reduce(thrust::cuda::par.on(stream), data, data + count);
}

}  // namespace kernels
