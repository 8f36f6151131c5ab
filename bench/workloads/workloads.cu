#include "workloads.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include <memory>
#include <stdexcept>

namespace workloads {
namespace {

constexpr std::size_t mib = 1 << 20;
constexpr unsigned block = 256;
constexpr unsigned fma_blocks = 1056;
constexpr int key_count = 16 * mib / sizeof(std::uint32_t);

__global__ void empty_kernel() {}

__device__ std::uint64_t global_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin_kernel(std::uint64_t ns) {
  const auto end = global_ns() + ns;
  while (global_ns() < end) {
  }
}

__global__ void copy_kernel(const uint4* in, uint4* out, std::size_t n) {
  const auto i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i];
}

__global__ void fma_kernel(float* out, float scale, float offset, int steps) {
  const auto i = blockIdx.x * blockDim.x + threadIdx.x;
  float chains[4] = {i * 1.f, i * 2.f, i * 3.f, i * 4.f};
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    for (float& x : chains) x = fmaf(x, scale, offset);
  }
  out[i] = chains[0] + chains[1] + chains[2] + chains[3];
}

__global__ void randomize_kernel(std::uint32_t* words, std::size_t n) {
  const auto i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  auto x = (i + 1) * 0x9e3779b97f4a7c15;  // SplitMix64
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  if (i < n) words[i] = static_cast<std::uint32_t>(x >> 32);
}

unsigned blocks_for(std::size_t threads) { return (threads + block - 1) / block; }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

template <class T>
std::shared_ptr<T> allocate(std::size_t bytes) {
  T* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

template <class T>
std::shared_ptr<T> random_data(std::size_t bytes) {
  auto data = allocate<T>(bytes);
  const auto words = bytes / sizeof(std::uint32_t);
  randomize_kernel<<<blocks_for(words), block>>>(reinterpret_cast<std::uint32_t*>(data.get()),
                                                 words);
  check(cudaDeviceSynchronize());
  return data;
}

call prepare_empty() {
  return [](cudaStream_t stream) { empty_kernel<<<1, 32, 0, stream>>>(); };
}

template <int Microseconds, int Launches = 1>
call prepare_spin() {
  return [](cudaStream_t stream) {
    for (int i = 0; i < Launches; ++i) spin(std::chrono::microseconds{Microseconds}, stream);
  };
}

/// `algorithm` has CUB's shape: asked first for the size of its storage, then run.
template <class Algorithm>
call prepare_cub(std::size_t out_bytes, Algorithm algorithm) {
  const auto in = random_data<std::uint32_t>(16 * mib);
  const auto out = allocate<std::uint32_t>(out_bytes);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes, in.get(), out.get(), nullptr));
  return [=, storage = allocate<char>(bytes)](cudaStream_t stream) mutable {
    check(algorithm(storage.get(), bytes, in.get(), out.get(), stream));
  };
}

call prepare_reduce() {
  return prepare_cub(sizeof(std::uint32_t),
                     [](void* storage, std::size_t& bytes, auto in, auto out, cudaStream_t stream) {
                       return cub::DeviceReduce::Sum(storage, bytes, in, out, key_count, stream);
                     });
}

call prepare_sort() {
  return prepare_cub(
      16 * mib, [](void* storage, std::size_t& bytes, auto in, auto out, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortKeys(storage, bytes, in, out, key_count, 0, 32, stream);
      });
}

}  // namespace

void spin(std::chrono::nanoseconds time, cudaStream_t stream) {
  spin_kernel<<<1, 1, 0, stream>>>(time.count());
}

call prepare_fma(int steps) {
  return [=, out = allocate<float>(fma_blocks * block * sizeof(float))](cudaStream_t stream) {
    fma_kernel<<<fma_blocks, block, 0, stream>>>(out.get(), 0.999f, 0.5f, steps);
  };
}

call prepare_copy(std::size_t bytes) {
  return [n = bytes / sizeof(uint4), in = random_data<uint4>(bytes),
          out = allocate<uint4>(bytes)](cudaStream_t stream) {
    copy_kernel<<<blocks_for(n), block, 0, stream>>>(in.get(), out.get(), n);
  };
}

const std::vector<workload>& reference() {
  static const std::vector<workload> all{
      {"empty", 0, 0, 0, prepare_empty},
      {"spin_2", 0, 0, 0, prepare_spin<2>},
      {"spin_10", 0, 0, 0, prepare_spin<10>},
      {"spin_100", 0, 0, 0, prepare_spin<100>},
      {"spin_1000", 0, 0, 0, prepare_spin<1000>},
      {"chain_2", 0, 0, 0, prepare_spin<2, 2>},
      {"chain_6", 0, 0, 0, prepare_spin<2, 6>},
      {"chain_20", 0, 0, 0, prepare_spin<2, 20>},
      {"copy_1", mib, mib, 0, [] { return prepare_copy(mib); }},
      {"copy_16", 16 * mib, 16 * mib, 0, [] { return prepare_copy(16 * mib); }},
      {"copy_512", 512 * mib, 512 * mib, 0, [] { return prepare_copy(512 * mib); }},
      {"reduce_16", 16 * mib, 0, 0, prepare_reduce},
      {"sort_16", 16 * mib, 16 * mib, 0, prepare_sort},
      {"fma_4096", 0, fma_blocks * block * sizeof(float), 2.0 * 4 * 4096 * fma_blocks * block,
       [] { return prepare_fma(4096); }},
  };
  return all;
}

}  // namespace workloads
