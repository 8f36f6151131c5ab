#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"

#include <array>
#include <string>
#include <string_view>

namespace bench::detail {

/// One of the ways in which nvbench times a state, and the backend that asks the same question.
struct nvbench_measurement {
  std::string_view backend;
  std::string_view prefix;  ///< of its summaries' tags
  std::string_view clock;   ///< follows the prefix in the tags of times
};

inline constexpr std::array<nvbench_measurement, 3> nvbench_measurements{{
    {"cold", "nv/cold/", "time/gpu/"},
    {"hot", "nv/batch/", "time/gpu/"},
    {"cpu", "nv/cpu_only/", "time/cpu/"},
}};

inline constexpr std::string_view nvbench_items_prefix = "nv/element_count/";
inline constexpr std::string_view nvbench_reads_prefix = "nv/gmem/reads/";
inline constexpr std::string_view nvbench_writes_prefix = "nv/gmem/writes/";

bool is_nvbench(const json_node& root);
/// Throws `usage_error`.
document read_nvbench(const json_node& root);
std::string render_nvbench(const document& doc);

}  // namespace bench::detail
