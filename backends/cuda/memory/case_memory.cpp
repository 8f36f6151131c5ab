#include "cuda/memory/case_memory.hpp"

#include "cuda/runtime/cuda.hpp"

namespace bench::detail {
namespace {

struct out_of_device_memory final : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override {
    return "s.memory_resource() is out of memory on the device";
  }
};

/// CUDA's stream-ordered pool, or plain allocations on a device that has no pools.
class pool_source final : public block_source {
 public:
  pool_source(cudaStream_t stream, bool has_pools) : stream_{stream}, has_pools_{has_pools} {}

  block allocate(std::size_t bytes) override {
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(stream_, &capture), "allocating device memory");
    void* address = nullptr;
    const cudaError_t status =
        has_pools_ ? cudaMallocAsync(&address, bytes, stream_) : cudaMalloc(&address, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // The exception reports it.
      throw out_of_device_memory{};
    }
    check(status, "allocating device memory");
    return {address, bytes, capture != cudaStreamCaptureStatusNone};
  }
  void free(void* address) noexcept override {
    has_pools_ ? cudaFreeAsync(address, stream_) : cudaFree(address);
  }

 private:
  cudaStream_t stream_;
  bool has_pools_;
};

}  // namespace

case_memory::case_memory(cudaStream_t lasting_stream)
    : lasting_stream_{lasting_stream},
      has_pools_{device_attribute(cudaDevAttrMemoryPoolsSupported, current_ordinal()) != 0} {}

case_memory::~case_memory() {
  if (caches_.empty()) return;
  cudaDeviceSynchronize();
  pool_source pool{lasting_stream_, has_pools_};
  for (auto& [stream, cache] : caches_) cache.release_all(pool);
  cudaStreamSynchronize(
      lasting_stream_);  // The pool gives memory back when a stream is waited for.
}

std::pmr::memory_resource* case_memory::resource(cudaStream_t ordered_on) {
  const std::lock_guard lock{account_.mutex};
  return &caches_
              .try_emplace(ordered_on, std::make_unique<pool_source>(ordered_on, has_pools_),
                           account_)
              .first->second;
}

std::optional<memory_use> case_memory::take_use() {
  return caches_.empty() ? std::nullopt : std::optional{account_.take()};
}

}  // namespace bench::detail
