#pragma once

#include <bench/state.hpp>

#include <thrust/system/cuda/execution_policy.h>

#include <memory_resource>

namespace bench {

/// A Thrust policy that runs on `stream`, does not wait for it, and takes its temporaries from the
/// case's cache. Algorithms that return a value to the host synchronise regardless.
inline auto thrust_policy(state& s, cudaStream_t stream) {
  using allocator = std::pmr::polymorphic_allocator<char>;
  return thrust::cuda::par_nosync(allocator{s.memory_resource(stream)}).on(stream);
}

}  // namespace bench
