#pragma once

#include "benchctl/compare.hpp"

#include <string>

namespace bench::detail {

/// A comparison, and what it was made from.
struct comparison_view {
  const named_document& before;
  const named_document& after;
  const compare_options& options;
  const comparison& outcome;
};

/// Every pair, the worst news first, and then the summary.
std::string comparison_table(const comparison_view& view);
/// The summary first. Long lists of pairs that did not regress are cut, to fit in a comment.
std::string comparison_markdown(const comparison_view& view);
std::string comparison_json(const comparison_view& view);

}  // namespace bench::detail
