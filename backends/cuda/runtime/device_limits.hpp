#pragma once

#include "cuda/runtime/cuda.hpp"

#include <utility>
#include <vector>

namespace bench::detail {

/// Notes the current device's limits and cache preference, and puts them back when it ends. A case
/// that sets L2 aside for persisting lines would otherwise slow every case after it.
class saved_device_limits {
 public:
  saved_device_limits() {
    // An error that was pending already belongs to the caller, and is reported later.
    if (cudaPeekAtLastError() != cudaSuccess) return;
    for (const cudaLimit limit : {cudaLimitStackSize, cudaLimitPrintfFifoSize,
                                  cudaLimitMallocHeapSize, cudaLimitDevRuntimePendingLaunchCount,
                                  cudaLimitMaxL2FetchGranularity, cudaLimitPersistingL2CacheSize}) {
      std::size_t value = 0;
      if (cudaDeviceGetLimit(&value, limit) == cudaSuccess) limits_.emplace_back(limit, value);
    }
    cudaDeviceGetCacheConfig(&cache_);
    cudaGetLastError();  // Not every device has every limit.
  }
  saved_device_limits(const saved_device_limits&) = delete;
  saved_device_limits& operator=(const saved_device_limits&) = delete;
  ~saved_device_limits() {
    if (limits_.empty()) return;
    for (const auto& [limit, saved] : limits_) {
      std::size_t value = saved;
      cudaDeviceGetLimit(&value, limit);
      if (value != saved) cudaDeviceSetLimit(limit, saved);
    }
    cudaFuncCache cache = cache_;
    cudaDeviceGetCacheConfig(&cache);
    if (cache != cache_) cudaDeviceSetCacheConfig(cache_);
    // The sizes of the heap and of printf's buffer are fixed once they have been used. Neither
    // changes a time.
    cudaGetLastError();
  }

 private:
  std::vector<std::pair<cudaLimit, std::size_t>> limits_;
  cudaFuncCache cache_ = cudaFuncCachePreferNone;
};

}  // namespace bench::detail
