#pragma once

#include "benchctl/compare.hpp"
#include "benchctl/input.hpp"

#include <bench/result.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace bench::detail {

/// One result in one run, and how it compares with the last run that timed it.
struct history_point {
  std::size_t run = 0;
  const result* measured = nullptr;
  std::optional<interval> ratio;
  /// None for a first appearance, and for a change of harness, which changes times by itself.
  std::optional<detail::verdict> verdict;
};

struct history {
  /// Each distinct result's points, oldest first.
  std::vector<std::vector<history_point>> tracks;
  /// For each run, how its circumstances differ from those of the runs it was compared with.
  std::vector<std::vector<warning>> differences;
};

/// Follows each result through runs given oldest first, which must outlive the history.
history trace_history(const std::vector<named_document>& runs);

}  // namespace bench::detail
