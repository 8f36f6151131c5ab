#pragma once

#include "model/document.hpp"
#include "render/page.hpp"

#include <string>
#include <vector>

namespace bench::detail {

/// A line of the table of results.
struct listed_result {
  const result* shown = nullptr;  ///< null for a line that stands for several
  std::string text;               ///< how it fared in its race, or what the line stands for
};

struct result_listing {
  std::vector<listed_result> lines;
  std::vector<note> notes;  ///< on what was cut short
};

/// A document's results in order, except that each race is ranked and its losers are cut short.
result_listing list_results(const document& doc);

}  // namespace bench::detail
