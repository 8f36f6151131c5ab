#pragma once

#include "benchctl/history/changes.hpp"
#include "benchctl/verdict/judged_time.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// Lists the steps and drifts in each result's time over many runs.
struct history_command {
  std::vector<std::string> inputs;  ///< files and folders
  std::string json;                 ///< a path, or empty
  double threshold_percent = default_history_threshold_percent;
  judged_time time = judged_time::whole;
  /// Exit 1 if a slowdown that still stands was under way in this many newest runs.
  std::optional<int> recent_runs;

  [[nodiscard]] int run() const;
};

}  // namespace bench::detail
