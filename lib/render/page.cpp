#include "render/page.hpp"

#include "io/text.hpp"
#include "model/format.hpp"

#include <algorithm>
#include <string_view>

namespace bench::detail {
namespace {

using row = std::vector<std::string>;

/// How one kind of output spells a page.
struct style {
  std::string (*escape)(std::string_view);
  std::string_view title_open, title_close;
  std::string_view row_open, separator, row_close;
  std::string_view note_open, detail_open;
  bool marks_alignment;
};

constexpr style terminal{printable, "", "", "", "  ", "", "", "    ", false};
constexpr style markdown{markdown_text, "**", "**\n", "| ", " | ", " |", "- ", "  - ", true};

/// A column's cells, all of one width: the title, a rule, then one for each row.
row lay_out(const section& s, std::size_t index, const style& look) {
  row cells{look.escape(s.columns[index].title), "---"};
  for (const row& r : s.rows) cells.push_back(index < r.size() ? look.escape(r[index]) : "");

  // One very long cell sticks out, rather than widening every row.
  constexpr std::size_t widest = 100;
  std::size_t width = 0;
  for (const auto& cell : cells) width = std::max(width, std::min(widest, display_width(cell)));

  const bool right = s.columns[index].side == column::align::right;
  cells[1].assign(width, '-');
  if (right && look.marks_alignment) cells[1].back() = ':';
  for (auto& cell : cells) {
    cell.insert(right ? 0 : cell.size(), width - std::min(width, display_width(cell)), ' ');
  }
  return cells;
}

void print_rows(std::string& text, const section& s, const style& look) {
  std::vector<row> columns;
  for (std::size_t i = 0; i < s.columns.size(); ++i) {
    const auto filled = [&](const row& r) { return i < r.size() && !r[i].empty(); };
    if (std::any_of(s.rows.begin(), s.rows.end(), filled)) columns.push_back(lay_out(s, i, look));
  }
  for (std::size_t line = 0; !columns.empty() && line < columns.front().size(); ++line) {
    for (const row& cells : columns) {
      text += &cells == columns.data() ? look.row_open : look.separator;
      text += cells[line];
    }
    text += look.row_close;
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
}

std::string print(const page& sections, const style& look) {
  std::string text;
  for (const section& s : sections) {
    if (s.title.empty() && s.rows.empty() && s.notes.empty()) continue;
    if (!text.empty() && text.compare(text.size() - 2, 2, "\n\n") != 0) text += '\n';
    if (!s.title.empty()) {
      text += format("{}{}{}\n", look.title_open, look.escape(s.title), look.title_close);
    }
    print_rows(text, s, look);
    if (!s.rows.empty() && !s.notes.empty()) text += '\n';
    for (const note& n : s.notes) {
      text += format("{}{}\n", look.note_open, look.escape(n.text));
      for (const auto& line : n.details) {
        text += format("{}{}\n", look.detail_open, look.escape(line));
      }
    }
  }
  return text;
}

}  // namespace

std::string terminal_text(const page& sections) { return print(sections, terminal); }
std::string markdown_page(const page& sections) { return print(sections, markdown); }

std::string name_some(const std::vector<std::string>& names) {
  constexpr std::size_t most = 4;
  if (names.size() <= most) return joined(names);
  const auto rest = names.begin() + most - 1;
  return format("{} and {} more", fmt::join(names.begin(), rest, ", "), names.end() - rest);
}

}  // namespace bench::detail
