#pragma once

#include <string>
#include <vector>

namespace bench::detail {

/// Writes a self-contained HTML page that shows each result as last measured, and its history.
struct report_command {
  std::vector<std::string> inputs;  ///< files and folders
  std::vector<std::string> axes;    ///< the tuning axes, where the files do not say
  std::string output;

  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
