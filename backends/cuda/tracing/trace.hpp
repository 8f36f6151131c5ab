#pragma once

#include <bench/breakdown.hpp>
#include <bench/sampling.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// The NVTX ranges around a launch, outermost first.
using range_path = std::vector<std::string>;

/// A kernel, copy or memset as it ran on the GPU.
struct operation {
  operation_kind kind = operation_kind::kernel;
  std::string name;         ///< a kernel's is mangled
  std::uint64_t start = 0;  ///< ns
  std::uint64_t end = 0;
  std::uint32_t stream = 0;
  std::uint32_t correlation = 0;  ///< of the CUDA call that queued it
  std::uint64_t graph_node = 0;   ///< 0 outside a graph
  std::optional<launch_shape> shape;
  range_path ranges;
  bool host_copy = false;  ///< a copy to or from the host

  [[nodiscard]] double duration_ns() const { return static_cast<double>(end - start); }
};

/// A call of the CUDA runtime or driver that the body made.
struct api_call {
  std::string name;  ///< without decorations such as _v2 and _ptsz
  seconds start{};   ///< since the timed region began
  seconds end{};
  bool gate_expired_before = false;
  bool gate_expired_after = false;
  int launch_error = 0;  ///< a `cudaError_t`, or a `CUresult`, which has the same numbers
};

/// One traced call of a body. Operations are in order of their start.
struct trace {
  std::vector<operation> body;
  std::vector<operation> own;  ///< the library's flush, gate and marker
  std::vector<api_call> calls;
};

}  // namespace bench::detail
