#include "io/text.hpp"
#include "model/counters.hpp"
#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/units.hpp"
#include "render/best.hpp"
#include "render/sections.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// The counters' columns of one table fill no more than this.
constexpr std::size_t widest = 110;

std::string counter_cell(const metric& m) {
  if (!std::isfinite(m.value)) return format_amount(m.value);
  if (m.unit == "%") return format("{:.1f}%", m.value);
  if (m.unit == "B" || m.unit == "byte") return format_bytes(m.value);
  return m.unit.empty() ? format_count(m.value) : format_scaled(m.value, m.unit);
}

/// The counters that `--explain` collects for itself are in the files, and its findings say what
/// they show.
bool shows_counters(const result& r) {
  return !is_beaten(r) && (!r.settings.explain || !r.settings.counters.empty());
}

section counter_table(const document& doc, const std::vector<std::string>& names) {
  section s;
  s.columns = {{"counters", column::align::left}};
  for (const std::string& name : names) {
    const std::string label{counter_label(name)};
    s.columns.push_back({label});
    if (label != name) s.notes.push_back({format("{}: {}", label, name)});
  }
  for (const result& r : doc.results) {
    if (!shows_counters(r)) continue;
    std::vector<std::string> cells;
    for (const metric& m : r.counters) {
      const auto place = std::find(names.begin(), names.end(), m.name);
      if (place == names.end()) continue;
      cells.resize(names.size() + 1);
      cells[static_cast<std::size_t>(place - names.begin()) + 1] = counter_cell(m);
    }
    if (!cells.empty()) s.rows.emplace_back(std::move(cells)).front() = r.id;
  }
  return s;
}

}  // namespace

std::vector<section> counter_sections(const document& doc) {
  grouping<std::size_t> widths;
  for (const result& r : doc.results) {
    if (!shows_counters(r)) continue;
    for (const metric& m : r.counters) widths[m.name] = display_width(counter_label(m.name)) + 2;
  }

  std::vector<section> tables;
  std::vector<std::string> names;
  std::size_t filled = 0;
  for (const auto& [name, width] : widths) {
    if (filled + width > widest && !names.empty()) {
      tables.push_back(counter_table(doc, names));
      names.clear();
      filled = 0;
    }
    names.push_back(name);
    filled += width;
  }
  if (!names.empty()) tables.push_back(counter_table(doc, names));
  return tables;
}

}  // namespace bench::detail
