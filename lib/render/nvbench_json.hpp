#pragma once

#include "model/document.hpp"
#include "plan/registry.hpp"

#include <bench/detail/compat.hpp>

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// nvbench's JSON documents. Axes without notes are described from their values alone.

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

/// By benchmark, and then by axis.
using nvbench_notes = std::map<std::string, std::map<std::string, compat::axis_notes>>;

/// The files of samples that go with a document.
struct nvbench_sample_files {
  // A folder is named after the document, with a dash and one of these.
  static constexpr const char* times = "bin";
  static constexpr const char* clocks = "freqs-bin";

  std::string document_name;  ///< without its folder
  /// The contents of each, by its path from the document's folder.
  std::map<std::string, std::string> contents;
};

/// Adds to `samples`, if it is given, the files that the text refers to.
std::string render_nvbench_results(const document& doc, const nvbench_notes& notes = {},
                                   nvbench_sample_files* samples = nullptr);

std::string render_nvbench_benchmarks(const registry& registered, const nvbench_notes& notes);
std::string render_nvbench_devices(const std::vector<device_info>& devices);

}  // namespace bench::detail
