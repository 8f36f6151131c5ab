#include "kernels.hpp"

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <cuda/annotated_ptr>

namespace kernels {
namespace {

__device__ void wait_us(int us) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < us * 1000ULL);
}

template <int Bytes>
struct ballast {
  int us[Bytes / sizeof(int)];
};

__global__ void spin_kernel(int us) { wait_us(us); }
__global__ void side_kernel(int us) { wait_us(us); }
__global__ void late_kernel(int us) { wait_us(us); }
template <int Bytes>
__global__ void bulky_kernel(const __grid_constant__ ballast<Bytes> b) {
  wait_us(b.us[0]);
}
__global__ void increment_kernel(int* counter) { ++*counter; }

__global__ void overlapping_kernel(int early_us, int late_us) {
  wait_us(early_us);
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  wait_us(late_us);
}

__global__ void uneven_kernel(int* calls, int period, int slow_calls, int slow_us, int us) {
  wait_us((*calls)++ % period < slow_calls ? slow_us : us);
}

__global__ void touch_kernel(float* data) {
  float& x = data[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  x = 2 * x + 1;
}

__global__ void fill_kernel(float* data) {
  data[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x] = 1;
}

__global__ void read_kernel(const uint4* data) {
  const uint4 v = data[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  if ((v.x ^ v.y ^ v.z ^ v.w) == 0xdeadbeef) wait_us(1);
}

__global__ void read_persisting_kernel(const uint4* data) {
  const cuda::annotated_ptr<const uint4, cuda::access_property::persisting> kept{data};
  const uint4 v = kept[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  if ((v.x ^ v.y ^ v.z ^ v.w) == 0xdeadbeef) wait_us(1);
}

}  // namespace

void spin(int us, cudaStream_t stream) { spin_kernel<<<1, 1, 0, stream>>>(us); }
void side(int us, cudaStream_t stream) { side_kernel<<<1, 1, 0, stream>>>(us); }
void late(int us, cudaStream_t stream) { late_kernel<<<1, 1, 0, stream>>>(us); }
void bulky(int us, cudaStream_t stream) { bulky_kernel<4000><<<1, 1, 0, stream>>>({{us}}); }
const void* spin_symbol() { return reinterpret_cast<const void*>(spin_kernel); }

void bulkiest(int us, cudaStream_t stream) { bulky_kernel<32000><<<1, 1, 0, stream>>>({{us}}); }

void overlapping(int early_us, int late_us, cudaStream_t stream) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(1), dim3(32), 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, overlapping_kernel, early_us, late_us);
}

void uneven(int* calls, int period, int slow_calls, int slow_us, int us, cudaStream_t stream) {
  uneven_kernel<<<1, 1, 0, stream>>>(calls, period, slow_calls, slow_us, us);
}

void touch(float* data, std::size_t count, int block, cudaStream_t stream) {
  touch_kernel<<<count / block, block, 0, stream>>>(data);
}

void fill(float* data, std::size_t count, cudaStream_t stream) {
  fill_kernel<<<count / 256, 256, 0, stream>>>(data);
}

void read(const void* data, std::size_t bytes, cudaStream_t stream) {
  read_kernel<<<bytes / sizeof(uint4) / 256, 256, 0, stream>>>(static_cast<const uint4*>(data));
}
void read_persisting(const void* data, std::size_t bytes, cudaStream_t stream) {
  read_persisting_kernel<<<bytes / sizeof(uint4) / 256, 256, 0, stream>>>(
      static_cast<const uint4*>(data));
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
