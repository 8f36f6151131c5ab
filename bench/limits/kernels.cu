#include "kernels.hpp"

#include <cuda_fp16.h>

#include <algorithm>

namespace kernels {
namespace {

constexpr int block = 256;

__device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }

/// Combines the values of a block's threads, and gives every thread the outcome.
template <class Combine>
__device__ float across_block(float value, Combine combine) {
  __shared__ float of_warp[block / 32];
  for (int lanes = 16; lanes != 0; lanes /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, lanes));
  }
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < block / 32; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

__global__ void randomize_kernel(unsigned* words, std::size_t count, unsigned mask,
                                 unsigned fixed) {
  for (auto i = thread_index(); i < count; i += thread_count()) {
    const std::size_t mixed = (i + 1) * 0x9e3779b97f4a7c15;
    words[i] = (static_cast<unsigned>((mixed ^ mixed >> 29) * mixed >> 32) & mask) | fixed;
  }
}

__global__ void sum_kernel(const float4* in, float* total, std::size_t count) {
  float own = 0;
#pragma unroll 4
  for (auto i = thread_index(); i < count; i += thread_count()) {
    const float4 v = in[i];
    own += v.x + v.y + v.z + v.w;
  }
  own = across_block(own, [](float a, float b) { return a + b; });
  if (threadIdx.x == 0) atomicAdd(total, own);
}

__global__ void softmax_kernel(const float* in, float* out) {
  const std::size_t first = std::size_t{blockIdx.x} * softmax_columns + threadIdx.x;
  float own[softmax_columns / block];
  float top = -INFINITY;
  for (int i = 0; i < softmax_columns / block; ++i)
    top = fmaxf(top, own[i] = in[first + i * block]);
  top = across_block(top, [](float a, float b) { return fmaxf(a, b); });
  float total = 0;
  for (float& x : own) total += x = __expf(x - top);
  const float scale = 1 / across_block(total, [](float a, float b) { return a + b; });
  for (int i = 0; i < softmax_columns / block; ++i) out[first + i * block] = own[i] * scale;
}

template <class T>
__global__ void fma_kernel(T* out, T scale, T offset, int steps) {
  T chains[fma_chains];
  for (int i = 0; i < fma_chains; ++i) chains[i] = static_cast<T>(threadIdx.x + i);
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    for (T& x : chains) x = x * scale + offset;
  }
  T total = 0;
  for (const T x : chains) total += x;
  out[thread_index()] = total;
}

__global__ void gather_kernel(const float* in, float* out, int row_stride, int column_stride) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  out[blockIdx.y * gridDim.y + column] = in[blockIdx.y * row_stride + column * column_stride];
}

template <int Pitch>
__global__ void row_sums_kernel(float* out, int rounds) {
  __shared__ volatile float tile[32][Pitch];
  for (int i = threadIdx.x; i < 32 * 32; i += block) tile[i / 32][i % 32] = static_cast<float>(i);
  __syncthreads();
  float total = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int column = 0; column < 32; ++column) total += tile[threadIdx.x % 32][column];
  }
  out[thread_index()] = total;
}

/// Needs a register for each of its cells.
template <int Cells>
__device__ float relax(float first, int steps) {
  float cells[Cells];
#pragma unroll
  for (int i = 0; i < Cells; ++i) cells[i] = first + static_cast<float>(i);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < Cells; ++i) cells[i] = cells[i] * 0.5f + cells[(i + 7) % Cells];
  }
  float total = 0;
#pragma unroll
  for (int i = 0; i < Cells; ++i) total += cells[i];
  return total;
}

template <int BlocksPerSm>
__global__ void __launch_bounds__(block, BlocksPerSm) stencil_kernel(float* out, int steps) {
  out[thread_index()] = relax<48>(static_cast<float>(threadIdx.x), steps);
}

template <int Cells>
__global__ void rare_path_kernel(const float* in, float* out, int steps) {
  const float x = in[thread_index()];
  out[thread_index()] = x == 0 ? relax<Cells>(in[0], steps) : x;
}

__global__ void uneven_work_kernel(float* out, unsigned run_length, int steps) {
  const auto i = static_cast<unsigned>(thread_index());
  const int own_steps = i / run_length % 32 == 0 ? steps : 0;
  float x = static_cast<float>(i);
  for (int step = 0; step < own_steps; ++step) x = x * 0.999f + 0.5f;
  out[i] = x;
}

__global__ void plain_gemm_kernel(const __half* a, const __half* b, __half* c, int side) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float total = 0;
  for (int k = 0; k < side; ++k) {
    total += __half2float(a[row * side + k]) * __half2float(b[k * side + column]);
  }
  c[row * side + column] = __float2half(total);
}

/// Each row of the grid is a lap.
__global__ void copy_kernel(const uint4* in, uint4* out, std::size_t count) {
  for (auto i = thread_index(); i < count; i += thread_count()) out[i] = in[i];
}

}  // namespace

void randomize(void* data, std::size_t bytes, unsigned mask, unsigned fixed) {
  randomize_kernel<<<1024, block>>>(static_cast<unsigned*>(data), bytes / 4, mask, fixed);
}

void sum(const float* in, float* total, std::size_t count, int sms, cudaStream_t stream) {
  const auto blocks = std::min<std::size_t>(count / 4 / block, 8 * sms);
  sum_kernel<<<blocks, block, 0, stream>>>(reinterpret_cast<const float4*>(in), total, count / 4);
}

void softmax(const float* in, float* out, int rows, cudaStream_t stream) {
  softmax_kernel<<<rows, block, 0, stream>>>(in, out);
}

template <class T>
void fma(T* out, int blocks, int threads, int steps, cudaStream_t stream) {
  fma_kernel<T><<<blocks, threads, 0, stream>>>(out, 0.999f, 0.5f, steps);
}
template void fma(float*, int, int, int, cudaStream_t);
template void fma(double*, int, int, int, cudaStream_t);

void gather(const float* in, float* out, int side, bool flawed, cudaStream_t stream) {
  gather_kernel<<<dim3(side / block, side), block, 0, stream>>>(in, out, flawed ? 1 : side,
                                                                flawed ? side : 1);
}

void row_sums(float* out, int blocks, bool flawed, cudaStream_t stream) {
  (flawed ? row_sums_kernel<32> : row_sums_kernel<33>)<<<blocks, block, 0, stream>>>(out, 4);
}

void stencil(float* out, int blocks, bool flawed, cudaStream_t stream) {
  (flawed ? stencil_kernel<6> : stencil_kernel<1>)<<<blocks, block, 0, stream>>>(out, 64);
}

void rare_path(const float* in, float* out, int count, bool flawed, cudaStream_t stream) {
  const auto kernel = flawed ? rare_path_kernel<200> : rare_path_kernel<8>;
  kernel<<<count / block, block, 0, stream>>>(in, out, 64);
}

void uneven_work(float* out, int blocks, bool flawed, cudaStream_t stream) {
  uneven_work_kernel<<<blocks, block, 0, stream>>>(out, flawed ? 1 : block, 8192);
}

void plain_gemm(const void* a, const void* b, void* c, int side, cudaStream_t stream) {
  plain_gemm_kernel<<<dim3(side / 32, side / 8), dim3(32, 8), 0, stream>>>(
      static_cast<const __half*>(a), static_cast<const __half*>(b), static_cast<__half*>(c), side);
}

void copy(const void* in, void* out, std::size_t bytes, int blocks, int shared_bytes, int laps,
          cudaStream_t stream) {
  cudaFuncSetAttribute(copy_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  copy_kernel<<<dim3(blocks, laps), 128, shared_bytes, stream>>>(
      static_cast<const uint4*>(in), static_cast<uint4*>(out), bytes / sizeof(uint4));
}

}  // namespace kernels
