#pragma once

// Small kernels for trying the harness. All are templates, so any number of files can include them.

#include <cstddef>
#include <cstdint>

namespace nvbench {
namespace detail {

__device__ inline std::uint64_t device_time_ns() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

template <class F>
__device__ void across_grid(std::size_t count, F visit) {
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  for (auto i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) {
    visit(i);
  }
}

}  // namespace detail

template <class = void>
__global__ void sleep_kernel(double seconds) {
  const auto until = detail::device_time_ns() + static_cast<std::uint64_t>(seconds * 1e9);
  while (detail::device_time_ns() < until) {
  }
}

template <class From, class To>
__global__ void copy_kernel(const From* from, To* to, std::size_t count) {
  detail::across_grid(count, [=](std::size_t i) { to[i] = static_cast<To>(from[i]); });
}

template <class From, class To>
__global__ void mod2_kernel(const From* from, To* to, std::size_t count) {
  detail::across_grid(count, [=](std::size_t i) { to[i] = static_cast<To>(from[i] % 2); });
}

}  // namespace nvbench
