#pragma once

#include <string>
#include <vector>

namespace bench::detail {

struct column {
  enum class align { left, right };

  std::string title;
  align side = align::right;
};

/// A line of a list, and the lines that stand under it.
struct note {
  std::string text;
  std::vector<std::string> details;
};

/// Any part may be empty. All text is plain: the printers escape it.
struct section {
  std::string title;
  std::vector<column> columns;                 ///< one that is empty in every row is not shown
  std::vector<std::vector<std::string>> rows;  ///< a row may stop short of the last column
  std::vector<note> notes;
};

/// What people are shown, apart from how it is printed.
using page = std::vector<section>;

std::string terminal_text(const page& sections);
std::string markdown_page(const page& sections);

/// "a, b, c and 4 more"
std::string name_some(const std::vector<std::string>& names);

}  // namespace bench::detail
