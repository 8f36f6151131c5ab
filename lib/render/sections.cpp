#include "render/sections.hpp"

#include "io/text.hpp"
#include "model/containers.hpp"
#include "model/counters.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "model/peaks.hpp"
#include "model/units.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// A long kernel name loses what its brackets hold, and then its outer scopes.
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

std::string extent_cell(const std::array<int, 3>& extent) {
  const int used = extent[2] > 1 ? 3 : 1 + static_cast<int>(extent[1] > 1);
  return fmt::to_string(fmt::join(extent.begin(), extent.begin() + used, "x"));
}

std::vector<std::string> operation_row(const std::string& heading, const operation_total& op,
                                       const std::string& share) {
  const std::string launcher = op.framework_operator ? *op.framework_operator + ": " : "";
  std::vector<std::string> cells{heading + launcher + short_name(op.name), format_amount(op.count),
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

note findings_of(const result& r) {
  note n{r.id};
  if (r.limit) {
    n.text += format(" is at {:.0f}% of its {} limit", 100 * r.limit->share, name_of(r.limit->by));
  }
  for (const finding& f : r.findings) {
    n.details.push_back(format("{}{}: {}.", f.code,
                               f.kernel.empty() ? "" : " in " + short_name(f.kernel), f.evidence));
    n.details.push_back("  " + f.remedy);
  }
  return n;
}

}  // namespace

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

section finding_section(const document& doc) {
  section s;
  std::vector<std::string> clean;
  for (const result& r : doc.results) {
    if (is_beaten(r)) continue;
    if (!r.findings.empty()) {
      s.notes.push_back(findings_of(r));
    } else if (r.explained) {
      clean.push_back(r.id);
    }
  }
  if (!clean.empty()) {
    s.notes.push_back({"None of the usual flaws was found in:", {name_some(clean)}});
  }
  if (!s.notes.empty()) s.title = "Findings, gravest first";
  return s;
}

std::vector<note> limit_notes(const document& doc) {
  grouping<std::vector<std::string>> ids_by_text;
  for (const result& r : doc.results) {
    const device_info* gpu = device_of(r, doc.devices);
    if (beats_limit(r)) {
      ids_by_text
          ["Over 100% of the limit: check the declared work, and that s.flops names its kind."]
              .push_back(r.id);
    } else if (!(r.limit && r.limit->compute_ns) && declares_work(r) && r.work.flops > 0 &&
               r.work.arithmetic && gpu != nullptr && !arithmetic_peak(r, *gpu)) {
      ids_by_text[format("No limit for the flops: this GPU's {0} peak is not known. Give it with "
                         "--peaks {0}=RATE, or with the setting peaks.",
                         name_of(*r.work.arithmetic))]
          .push_back(r.id);
    }
  }
  return mapped(ids_by_text, [](const auto& n) { return note{n.first, {name_some(n.second)}}; });
}

}  // namespace bench::detail
