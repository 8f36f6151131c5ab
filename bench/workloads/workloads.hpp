#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

using cudaStream_t = struct CUstream_st*;

/// The reference workloads. They know nothing of libbench, so that any harness can time them.
namespace workloads {

/// Queues one call on a stream. It owns its buffers.
using call = std::function<void(cudaStream_t)>;

struct workload {
  const char* name;
  std::uint64_t bytes_read;
  std::uint64_t bytes_written;
  double flops;
  call (*prepare)();
};

const std::vector<workload>& reference();

/// One thread that watches the GPU's clock for this long.
void spin(std::chrono::nanoseconds time, cudaStream_t stream);

/// `fma_4096` with another number of steps.
call prepare_fma(int steps);

/// A kernel that copies this many bytes, 16 to a thread.
call prepare_copy(std::size_t bytes);

}  // namespace workloads
