#pragma once

#include <nvbench/cuda_call.cuh>

#include <utility>

namespace nvbench {

/// A stream, owned or borrowed.
class cuda_stream {
 public:
  cuda_stream() : owned_{true} { NVBENCH_CUDA_CALL(cudaStreamCreate(&handle_)); }
  cuda_stream(cudaStream_t handle, bool owned) noexcept : handle_{handle}, owned_{owned} {}
  cuda_stream(cuda_stream&& other) noexcept
      : handle_{other.handle_}, owned_{std::exchange(other.owned_, false)} {}
  cuda_stream& operator=(cuda_stream&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(owned_, other.owned_);
    return *this;
  }
  ~cuda_stream() {
    if (owned_) (void)cudaStreamDestroy(handle_);
  }

  [[nodiscard]] cudaStream_t get_stream() const noexcept { return handle_; }
  operator cudaStream_t() const noexcept { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
  bool owned_;
};

inline cuda_stream make_cuda_stream_view(cudaStream_t handle) { return {handle, false}; }

}  // namespace nvbench
