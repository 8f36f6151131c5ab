#pragma once

#include "model/document.hpp"

#include <bench/detail/compat.hpp>

#include <map>
#include <string>
#include <utility>
#include <vector>

// nvbench's JSON documents. Axes without notes are described from their values alone.

namespace bench::detail {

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

struct listed_benchmark {
  std::string name;
  std::vector<std::pair<std::string, std::vector<value>>> axes;
};

std::string render_nvbench_benchmarks(const std::vector<listed_benchmark>& benchmarks,
                                      const nvbench_notes& notes);
std::string render_nvbench_devices(const std::vector<device_info>& devices);

}  // namespace bench::detail
