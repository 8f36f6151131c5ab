#pragma once

#include "benchctl/history/changes.hpp"
#include "benchctl/history/timeline.hpp"

#include <string>
#include <vector>

// What `benchctl history` prints, and the report shows.

namespace bench::detail {

/// Something other than the code that changed together with a time.
struct coincidence {
  std::string what;  ///< "driver"
  std::string before;
  std::string after;
};

struct track_analysis {
  const detail::track* track = nullptr;
  bool judged = false;  ///< it has enough times
  bool lost = false;    ///< it had a time, and has none in the newest run that holds it
  /// Only a result that is still being measured can be slower now.
  detail::trend trend;
  std::vector<std::vector<coincidence>> coincidences;  ///< for each of the trend's changes

  /// These two are for a result that is slower now.
  [[nodiscard]] const change& slowdown() const { return trend.changes[*trend.slower_since]; }
  [[nodiscard]] double slower_by() const { return trend.fit.back().ns / slowdown().before_ns; }
};

/// One for each track, in the same order.
std::vector<track_analysis> analyze(const timeline& history,
                                    double threshold_percent = default_history_threshold_percent);

/// "new driver (580 to 590), new host (a to b)"
std::string describe(const std::vector<coincidence>& coincidences);

}  // namespace bench::detail
