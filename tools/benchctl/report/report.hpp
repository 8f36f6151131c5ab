#pragma once

#include <string>
#include <vector>

namespace bench::detail {

/// Writes a self-contained HTML page that shows each result as last measured, and its history. Runs
/// are ordered by their start times if all have one, and otherwise taken as given, oldest first.
struct report_command {
  std::vector<std::string> inputs;
  std::string output;

  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
