#pragma once

#include "cuda/memory/block_cache.hpp"

#include <bench/timer.hpp>

namespace bench::detail {

/// One case's device memory: a cache for each stream that asks for one.
class case_memory {
 public:
  /// The blocks are freed on `lasting_stream`, which must outlive this.
  explicit case_memory(cudaStream_t lasting_stream);
  ~case_memory();

  std::pmr::memory_resource* resource(cudaStream_t ordered_on);
  /// The use since the last call, or none if no resource was ever asked for.
  std::optional<memory_use> take_use();

 private:
  cudaStream_t lasting_stream_;
  bool has_pools_;
  memory_account account_;
  std::map<cudaStream_t, block_cache> caches_;
};

}  // namespace bench::detail
