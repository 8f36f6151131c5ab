#pragma once

#include "benchctl/compare_output.hpp"
#include "benchctl/judged_time.hpp"

#include <string>
#include <vector>

// Each command returns its exit status, or throws. An output of "-" is standard output.

namespace bench::detail {

/// What `compare` and `ab` have in common: two things to compare, and how to report on them.
struct gate_command {
  std::string before;
  std::string after;
  compare_options options;
  judged_time time = judged_time::whole;
  std::string markdown;  ///< a path, or empty
  std::string json;      ///< likewise

  /// Throws `usage_error` for a bad option, or for an output that cannot be written.
  void check_options() const;
  /// Writes the outputs and returns the exit status. Throws if there was nothing to compare.
  [[nodiscard]] int report(const comparison_view& view) const;
};

struct compare_command : gate_command {
  [[nodiscard]] int run() const;
};

struct merge_command {
  std::vector<std::string> inputs;
  std::string output;

  [[nodiscard]] int run() const;
};

struct export_command {
  std::string input;
  std::string format;
  std::string output;

  static std::vector<std::string> formats();
  [[nodiscard]] int run() const;
};

std::vector<named_document> load_inputs(const std::vector<std::string>& paths);
/// Throws `usage_error` for an output that cannot be written, or that would replace an input.
void check_output(const std::string& path, const std::vector<std::string>& inputs);
/// Whether one output would replace the other. An empty path is no output.
bool is_same_output(const std::string& a, const std::string& b);
void write_output(const std::string& path, const std::string& text);
/// One line on standard error.
void tell(const std::string& message);

}  // namespace bench::detail
