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

/// This starts the name of a range that is a label of the library's, and not one of NVTX's.
inline constexpr char label_mark = '#';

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

/// A kernel's name, demangled.
std::string readable_name(const std::string& name);

/// First start to last end.
nanoseconds span(const std::vector<operation>& call);

/// The time for which anything ran. Here and below, operations are in order of their start.
nanoseconds busy_time(const std::vector<operation>& call);

/// For each operation, the place of its total among those of the breakdown.
std::vector<std::size_t> total_of_each(const std::vector<operation>& call);

/// Gives the totals of `call` the operators that label their like in another call, and puts the
/// longest first.
void add_operators(std::vector<operation_total>& totals, const std::vector<operation>& call,
                   const std::vector<operation>& labelled);

call_breakdown break_down(const std::vector<operation>& call, bool with_timeline);

}  // namespace bench::detail
