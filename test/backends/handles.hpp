#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <new>

/// Zeroed device memory.
template <class T = char>
std::shared_ptr<T> device_memory(std::size_t bytes) {
  void* data = nullptr;
  if (cudaMalloc(&data, bytes) != cudaSuccess) throw std::bad_alloc{};
  cudaMemset(data, 0, bytes);
  return {static_cast<T*>(data), cudaFree};
}

/// A second stream, which nothing orders with the first but `fork` and `join`.
class side_stream {
 public:
  side_stream() {
    cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
  }
  side_stream(const side_stream&) = delete;
  side_stream& operator=(const side_stream&) = delete;
  ~side_stream() {
    cudaEventDestroy(event_);
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  void fork(cudaStream_t from) const { order(from, stream_); }
  void join(cudaStream_t into) const { order(stream_, into); }

 private:
  void order(cudaStream_t first, cudaStream_t second) const {
    cudaEventRecord(event_, first);
    cudaStreamWaitEvent(second, event_);
  }

  cudaStream_t stream_{};
  cudaEvent_t event_{};
};
