#pragma once

#include "benchctl/verdict/comparison.hpp"

#include <cstddef>
#include <optional>
#include <string>

namespace bench::detail {

/// What `benchctl ab` spent.
struct ab_effort {
  std::size_t rounds = 0;
  double wall_s = 0;
  double budget_s = 0;
  bool out_of_budget = false;  ///< more rounds might have decided a result
};

/// A comparison, and what it was made from.
struct comparison_view {
  const named_document& before;
  const named_document& after;
  const compare_options& options;
  const comparison& outcome;
  std::optional<ab_effort> effort;  ///< none for `benchctl compare`
};

/// Every pair, the worst news first, and then the summary.
std::string comparison_table(const comparison_view& view);
/// The summary and what changed, then the rest collapsed. It is cut to fit in a comment on GitHub.
std::string comparison_markdown(const comparison_view& view);
std::string comparison_json(const comparison_view& view);

}  // namespace bench::detail
