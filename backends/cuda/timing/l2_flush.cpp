#include "cuda/timing/l2_flush.hpp"

#include "cuda/timing/kernels.hpp"

#include <algorithm>
#include <utility>

namespace bench::detail {

// The buffer is twice L2's size, because some modified lines survive a sweep of just its size.
l2_flush::l2_flush(int ordinal)
    : bytes_{2 * static_cast<std::size_t>(device_attribute(cudaDevAttrL2CacheSize, ordinal))},
      sm_count_{device_attribute(cudaDevAttrMultiProcessorCount, ordinal)},
      can_persist_{device_attribute(cudaDevAttrMaxPersistingL2CacheSize, ordinal) > 0} {}

cudaError_t l2_flush::reserve() {
  if (buffer_) return cudaSuccess;
  void* address = nullptr;
  if (const cudaError_t status = cudaMalloc(&address, bytes_); status != cudaSuccess) {
    cudaGetLastError();
    return status;
  }
  buffer_.reset(address);
  zeroed_ = false;
  return cudaSuccess;
}

void l2_flush::prepare(cudaStream_t stream) {
  check(reserve(), "allocating the L2 flush buffer");
  if (std::exchange(zeroed_, true)) return;
  check(cudaMemsetAsync(buffer_.get(), 0, bytes_, stream), "zeroing the L2 flush buffer");
}

void l2_flush::sweep(cudaStream_t stream, flush_mode mode, bool keep_persisting) {
  if (mode == flush_mode::none) return;
  prepare(stream);
  const std::size_t persisting =
      can_persist_ && !keep_persisting ? displace_persisting_lines(stream) : 0;
  const std::size_t read = mode == flush_mode::clean ? bytes_ : 0;
  if (persisting + read != 0) {
    check(kernels::sweep(buffer_.get(), persisting, read, sm_count_, stream), "flushing L2");
  }
  if (read == 0) check(cudaMemsetAsync(buffer_.get(), 0, bytes_, stream), "flushing L2");
}

/// Persisting lines outlive a sweep, and give way only to other persisting lines. So lines of the
/// buffer take their places. Returns how many of its bytes must then be made ordinary.
std::size_t l2_flush::displace_persisting_lines(cudaStream_t stream) {
  std::size_t set_aside = 0;
  check(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize), "flushing L2");
  const std::size_t bytes = std::min(2 * set_aside, bytes_);
  if (bytes != 0) check(kernels::persist(buffer_.get(), bytes, sm_count_, stream), "flushing L2");
  return bytes;
}

void l2_flush::reset_persisting_lines() const {
  if (can_persist_) check(cudaCtxResetPersistingL2Cache(), "resetting persisting L2 lines");
}

}  // namespace bench::detail
