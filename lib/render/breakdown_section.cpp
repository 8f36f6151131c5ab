#include "model/format.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"
#include "render/best.hpp"
#include "render/sections.hpp"

#include <fmt/ranges.h>

namespace bench::detail {
namespace {

std::string extent_cell(const std::array<int, 3>& extent) {
  const int used = extent[2] > 1 ? 3 : 1 + static_cast<int>(extent[1] > 1);
  return fmt::to_string(fmt::join(extent.begin(), extent.begin() + used, "x"));
}

std::vector<std::string> operation_row(const std::string& heading, const operation_total& op,
                                       const std::string& share) {
  std::vector<std::string> cells{heading + short_name(op.name), format_amount(op.count),
                                 format_time(op.time_ns), share};
  if (const auto& shape = op.shape) {
    cells.insert(cells.end(),
                 {extent_cell(shape->grid), extent_cell(shape->block),
                  shape->cluster ? extent_cell(*shape->cluster) : "",
                  std::to_string(shape->registers), format_bytes(shape->shared_bytes)});
  }
  return cells;
}

void add_breakdown(section& s, const std::string& id, const call_breakdown& call) {
  const double count = operation_count(call);
  if (count <= 1 && call.ranges.empty()) {
    // The result has given the time of its one operation, but not a kernel's shape.
    for (const operation_total& op : call.operations) {
      if (op.shape) s.rows.push_back(operation_row(id + ": ", op, ""));
    }
    return;
  }

  s.rows.push_back(
      {format("{}: busy {}, idle {}", id, format_time(call.busy_ns), format_time(call.idle_ns)),
       format_amount(count), format_time(call.span_ns)});
  for (const operation_total& op : call.operations) {
    s.rows.push_back(operation_row("  ", op, format("{:.1f}%", 100 * op.share)));
  }
  for (const range_total& range : call.ranges) {
    s.rows.push_back(
        {"  range " + range.name, format_amount(range.count), format_time(range.time_ns)});
  }
}

}  // namespace

std::string short_name(const std::string& name) {
  constexpr std::size_t longest = 48;
  if (name.size() <= longest) return name;
  std::string brief;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) brief += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  // What is left of "(anonymous namespace)::".
  for (auto gap = brief.find("::::"); gap != std::string::npos; gap = brief.find("::::")) {
    brief.erase(gap, 2);
  }
  if (brief.rfind("void ", 0) == 0) brief.erase(0, brief.find(' ') + 1);
  for (auto scope = brief.find("::");
       scope == 0 || (scope != std::string::npos && brief.size() > longest);
       scope = brief.find("::")) {
    brief.erase(0, scope + 2);
  }
  return brief.empty() ? name : brief;
}

section breakdown_section(const document& doc) {
  section s;
  s.columns = {{"where one call's time goes", column::align::left},
               {"count"},
               {"time"},
               {"share"},
               {"grid"},
               {"block"},
               {"cluster"},
               {"regs"},
               {"shared"}};
  for (const result& r : doc.results) {
    if (r.breakdown && r.status == status::ok && !is_beaten(r))
      add_breakdown(s, r.id, *r.breakdown);
  }
  return s;
}

}  // namespace bench::detail
