#pragma once

#include "benchctl/compare/output.hpp"
#include "benchctl/verdict/judged_time.hpp"

#include <string>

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

}  // namespace bench::detail
