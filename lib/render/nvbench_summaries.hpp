#pragma once

#include "model/document.hpp"

#include <bench/detail/compat.hpp>

#include <array>
#include <string_view>
#include <vector>

namespace bench::detail {

/// One of the ways in which nvbench times a state, and the backend that asks the same question.
struct nvbench_measurement {
  std::string_view backend;
  std::string_view prefix;  ///< of its summaries' tags
  std::string_view clock;   ///< follows the prefix in the tags of times
  std::string_view column;  ///< the name of the mean time's summary
};

inline constexpr std::array<nvbench_measurement, 3> nvbench_measurements{{
    {"cold", "nv/cold/", "time/gpu/", "GPU Time"},
    {"hot", "nv/batch/", "time/gpu/", "Batch GPU"},
    {"cpu", "nv/cpu_only/", "time/cpu/", "CPU Time"},
}};

inline constexpr std::string_view nvbench_items_prefix = "nv/element_count/";
inline constexpr std::string_view nvbench_reads_prefix = "nv/gmem/reads/";
inline constexpr std::string_view nvbench_writes_prefix = "nv/gmem/writes/";

/// The times and rates of a result that has a time, as the summaries of one of nvbench's
/// measurements.
std::vector<compat::figure> nvbench_summaries(const result& r, const nvbench_measurement& how,
                                              const std::vector<device_info>& devices);

}  // namespace bench::detail
