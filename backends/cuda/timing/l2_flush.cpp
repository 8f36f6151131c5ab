#include "cuda/timing/l2_flush.hpp"

#include "cuda/timing/kernels.hpp"

namespace bench::detail {

// The buffer is twice L2's size, because some modified lines survive a sweep of just its size.
l2_flush::l2_flush(int ordinal)
    : bytes_{2 * static_cast<std::size_t>(device_attribute(cudaDevAttrL2CacheSize, ordinal))},
      sm_count_{device_attribute(cudaDevAttrMultiProcessorCount, ordinal)},
      can_persist_{device_attribute(cudaDevAttrMaxPersistingL2CacheSize, ordinal) > 0} {}

cudaError_t l2_flush::reserve(cudaStream_t stream) {
  if (buffer_) return cudaSuccess;
  void* address = nullptr;
  if (const cudaError_t status = cudaMalloc(&address, bytes_); status != cudaSuccess) {
    cudaGetLastError();
    return status;
  }
  buffer_.reset(address);
  cudaMemsetAsync(address, 0, bytes_, stream);
  return cudaStreamSynchronize(stream);
}

void l2_flush::sweep(cudaStream_t stream, flush_mode mode, bool keep_persisting) {
  if (mode == flush_mode::none) return;
  if (!keep_persisting) reset_persisting_lines();
  check(reserve(stream), "allocating the L2 flush buffer");
  check(mode == flush_mode::clean ? kernels::read_sweep(buffer_.get(), bytes_, sm_count_, stream)
                                  : cudaMemsetAsync(buffer_.get(), 0, bytes_, stream),
        "flushing L2");
}

void l2_flush::reset_persisting_lines() const {
  if (can_persist_) check(cudaCtxResetPersistingL2Cache(), "resetting persisting L2 lines");
}

}  // namespace bench::detail
