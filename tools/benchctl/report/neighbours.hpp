#pragma once

#include "benchctl/history/analysis.hpp"
#include "benchctl/verdict/comparison.hpp"

#include <optional>
#include <unordered_map>
#include <vector>

namespace bench::detail {

/// How a result compares with the last run that timed it.
struct neighbour_step {
  interval ratio;
  /// None for a change of harness, which changes times by itself.
  std::optional<detail::verdict> verdict;
};

struct neighbour_steps {
  std::unordered_map<const observation*, neighbour_step> steps;
  /// For each run, how its circumstances differ from those of the runs it was compared with.
  std::vector<std::vector<warning>> differences;
};

/// Results with too few times to be judged by their own past, as in a report on two runs, are
/// compared from run to run by `compare`.
neighbour_steps compare_neighbours(const timeline& history,
                                   const std::vector<track_analysis>& tracks);

}  // namespace bench::detail
