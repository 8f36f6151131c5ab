#pragma once

#include <cstddef>
#include <optional>
#include <vector>

// Finds where one result's time changed. docs/comparing.md describes the method.

namespace bench::detail {

/// A series with fewer times says too little about its own noise, and is not judged.
inline constexpr std::size_t least_runs_judged = 6;
inline constexpr double default_history_threshold_percent = 1;

struct series_point {
  std::size_t run = 0;
  double ns = 0;
};

enum class change_kind { step, drift };

struct change {
  change_kind kind = change_kind::step;
  std::size_t previous_run = 0;  ///< the last run known to be unchanged
  std::size_t run = 0;           ///< the first changed run
  std::size_t last_run = 0;      ///< where a drift ends; `run` for a step
  double before_ns = 0;
  double after_ns = 0;
  /// A slowdown, after which the time has not come back to what it was before.
  bool standing = false;

  [[nodiscard]] double ratio() const { return after_ns / before_ns; }
};

struct trend {
  std::vector<change> changes;    ///< oldest first
  std::vector<series_point> fit;  ///< the ends of the fitted lines, so the last is the time now
  /// If the time is higher now than it was: the change that ended its best level, as an index.
  std::optional<std::size_t> slower_since;
};

/// Takes positive times in increasing order of run. A change below the threshold is left out.
trend find_changes(const std::vector<series_point>& series,
                   double threshold_percent = default_history_threshold_percent);

}  // namespace bench::detail
