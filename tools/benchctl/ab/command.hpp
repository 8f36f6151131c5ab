#pragma once

#include "benchctl/compare/command.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// `before` and `after` are the two programs.
struct ab_command : gate_command {
  std::vector<std::string> arguments;  ///< for both
  std::optional<double> budget_s;
  std::string keep;  ///< a folder for both sides' result files, or empty

  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
