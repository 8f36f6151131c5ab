#pragma once

#include "cuda/timing/device_timing.hpp"

namespace bench::detail {

/// A time depends a little on the stream, on where the data lies and on where a graph was put. A
/// fresh process repeats all three, so each pass of `--repeat` holds one of these while a case
/// runs.
class shifted_layout {
 public:
  shifted_layout(device_timing& timing, std::uint64_t seed);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

 private:
  cudaStream_t stream_;
  std::vector<device_buffer> spacers_;
  graph_exec graph_spacer_;
};

}  // namespace bench::detail
