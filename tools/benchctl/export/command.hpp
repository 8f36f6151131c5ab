#pragma once

#include <string>
#include <vector>

namespace bench::detail {

/// Writes a result file in another tool's format.
struct export_command {
  std::string input;
  std::string format;
  std::string output;

  static std::vector<std::string> formats();
  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
