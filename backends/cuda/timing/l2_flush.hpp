#pragma once

#include "cuda/runtime/cuda.hpp"

#include <bench/sampling.hpp>

namespace bench::detail {

/// Empties one device's L2 cache by sweeping a buffer.
class l2_flush {
 public:
  explicit l2_flush(int ordinal);

  /// Allocates the buffer, if there is room, before a benchmark can take the memory.
  cudaError_t reserve();
  /// Does that too, and queues its zeroing unless that has been done.
  void prepare(cudaStream_t stream);
  void release() noexcept { buffer_.reset(); }
  /// Null until it is reserved. It holds zeros, and whoever borrows it must leave it so.
  [[nodiscard]] void* buffer() const { return buffer_.get(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Never call this behind a shut gate, since it may have to allocate.
  void sweep(cudaStream_t stream, flush_mode mode, bool keep_persisting = false);
  /// Has the driver do what `sweep` does for itself, which leaves the context slower for good.
  void reset_persisting_lines() const;

 private:
  std::size_t displace_persisting_lines(cudaStream_t stream);

  std::size_t bytes_;
  int sm_count_;
  bool can_persist_;
  device_buffer buffer_;
  bool zeroed_ = false;
};

}  // namespace bench::detail
