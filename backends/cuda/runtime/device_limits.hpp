#pragma once

#include "cuda/runtime/cuda.hpp"

#include <utility>
#include <vector>

namespace bench::detail {

/// Notes the current device's limits and cache preference, and puts them back when it ends. A case
/// that sets L2 aside for persisting lines would otherwise slow every case after it.
class saved_device_limits {
 public:
  saved_device_limits();
  saved_device_limits(const saved_device_limits&) = delete;
  saved_device_limits& operator=(const saved_device_limits&) = delete;
  ~saved_device_limits();

 private:
  std::vector<std::pair<cudaLimit, std::size_t>> limits_;
  cudaFuncCache cache_ = cudaFuncCachePreferNone;
};

}  // namespace bench::detail
