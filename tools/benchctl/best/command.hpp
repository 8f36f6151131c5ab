#pragma once

#include <string>
#include <vector>

namespace bench::detail {

/// Lists the winners, their ties and the next few in saved files.
struct best_command {
  std::vector<std::string> inputs;  ///< files and folders
  std::vector<std::string> axes;    ///< the tuning axes, where the files do not say
  int top = 3;
  std::string csv;   ///< a path, or empty
  std::string json;  ///< likewise

  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
