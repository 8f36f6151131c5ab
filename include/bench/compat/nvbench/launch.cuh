#pragma once

#include <nvbench/cuda_stream.cuh>

namespace nvbench {

/// What a body is given. The stream is null in a CPU-only benchmark.
class launch {
 public:
  explicit launch(cudaStream_t stream) noexcept : stream_{stream, false} {}

  [[nodiscard]] const cuda_stream& get_stream() const noexcept { return stream_; }

 private:
  cuda_stream stream_;
};

}  // namespace nvbench
