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

  [[nodiscard]] double duration_ns() const { return static_cast<double>(end - start); }
};

}  // namespace bench::detail
