#include "io/text.hpp"
#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/identity.hpp"
#include "model/names.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"
#include "render/best.hpp"
#include "render/page.hpp"
#include "render/race_rows.hpp"
#include "render/render.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace bench::detail {
namespace {

constexpr auto left = column::align::left;

section device_section(const document& doc) {
  section s;
  for (const device_info& d : doc.devices) {
    std::string line = format("Device {}: {}", d.id, d.name);
    if (d.sm_count) line += format(", {} SMs", *d.sm_count);
    if (d.peak_bytes_per_s) line += ", peak " + format_scaled(*d.peak_bytes_per_s, "B/s");
    if (doc.run.versions.driver) line += ", driver " + *doc.run.versions.driver;
    s.notes.push_back({line});
  }
  if (doc.run.repeat > 1) {
    s.notes.push_back({format("Intervals cover {}{} processes.",
                              doc.run.complete ? "" : "as few as 1 of the ", doc.run.repeat)});
  }
  return s;
}

std::string rate_cell(std::optional<double> rate, std::string_view unit) {
  return rate ? format_scaled(*rate, unit) : "";
}

std::string speedup_cell(const result& r) {
  if (!r.speedup) return {};
  const std::string margin = format_margin(*r.speedup);
  return format("{:.3f}x{}{}", r.speedup->estimate, margin.empty() ? "" : " ", margin);
}

std::string metrics_cell(const result& r) {
  std::vector<std::string> parts;
  parts.reserve(r.metrics.size());
  for (const metric& m : r.metrics) parts.push_back(m.name + '=' + format_amount(m.value, m.unit));
  return format("{}", fmt::join(parts, ", "));
}

std::string notes_cell(const result& r) {
  std::vector<std::string_view> parts;
  if (r.isolated) parts.emplace_back("call by call");
  if (r.regime == regime::sustained) parts.emplace_back("sustained");
  for (const warning& w : r.warnings) {
    if (std::find(parts.begin(), parts.end(), w.code) == parts.end()) parts.emplace_back(w.code);
  }
  return format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> result_row(const result& r, const std::string& outcome,
                                    const document& doc) {
  const timing* time = time_of(r);
  // Nothing is derived from a rough time.
  const bool precise = time != nullptr && !is_beaten(r);
  const rates rate = is_beaten(r) ? rates{} : rates_of(r, doc.devices);
  return {
      case_name(r.benchmark, r.axes),
      r.backend,
      r.device && doc.devices.size() > 1 ? std::to_string(*r.device) : "",
      outcome,
      time != nullptr ? time_text(r) : std::string{name_of(r.status)},
      precise ? format_margin(*time) : "",
      time != nullptr ? std::to_string(r.sample_count) : "",
      precise ? speedup_cell(r) : "",
      rate_cell(rate.items_per_s, "/s"),
      rate_cell(rate.bytes_per_s, "B/s"),
      rate.peak_bandwidth_percent ? format("{:.1f}%", *rate.peak_bandwidth_percent) : "",
      rate_cell(rate.flops_per_s, "flop/s"),
      rate.flops_per_byte ? format_amount(*rate.flops_per_byte) : "",
      r.conditions.energy_j ? format_energy(*r.conditions.energy_j) : "",
      r.memory ? std::to_string(r.memory->allocations) : "",
      r.memory ? format_bytes(static_cast<double>(r.memory->peak_bytes)) : "",
      metrics_cell(r),
      notes_cell(r),
  };
}

section result_section(const document& doc, const result_listing& listing) {
  section s;
  s.columns = {{"case", left}, {"backend", left}, {"device"},     {"race", left}, {"time"},
               {"95% CI"},     {"samples"},       {"speed-up"},   {"items"},      {"bandwidth"},
               {"of peak"},    {"compute"},       {"flop/B"},     {"energy"},     {"allocs"},
               {"temporary"},  {"metrics", left}, {"notes", left}};
  for (const auto& [shown, text] : listing.lines) {
    s.rows.push_back(shown != nullptr ? result_row(*shown, text, doc) : std::vector{text});
  }
  s.notes = listing.notes;
  if (doc.results.empty()) s.notes.push_back({"No results."});
  return s;
}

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

/// Adds a call's rows, unless it is one operation whose time the result has already given.
void add_breakdown(section& s, const std::string& id, const call_breakdown& call) {
  const double count = operation_count(call);
  if (count <= 1 && call.ranges.empty()) return;

  s.rows.push_back(
      {format("{}: busy {}, idle {}", id, format_time(call.busy_ns), format_time(call.idle_ns)),
       format_amount(count), format_time(call.span_ns)});
  for (const operation_total& op : call.operations) {
    auto& cells = s.rows.emplace_back();
    cells = {"  " + short_name(op.name), format_amount(op.count), format_time(op.time_ns),
             format("{:.1f}%", 100 * op.share)};
    if (!op.shape) continue;
    cells.insert(cells.end(),
                 {extent_cell(op.shape->grid), extent_cell(op.shape->block),
                  std::to_string(op.shape->registers), format_bytes(op.shape->shared_bytes)});
  }
  for (const range_total& range : call.ranges) {
    s.rows.push_back(
        {"  range " + range.name, format_amount(range.count), format_time(range.time_ns)});
  }
}

section breakdown_section(const document& doc) {
  section s;
  s.columns = {{"where one call's time goes", left},
               {"count"},
               {"time"},
               {"share"},
               {"grid"},
               {"block"},
               {"regs"},
               {"shared"}};
  for (const result& r : doc.results) {
    if (r.breakdown && r.status == status::ok && !is_beaten(r))
      add_breakdown(s, r.id, *r.breakdown);
  }
  return s;
}

section counter_section(const document& doc) {
  section s;
  s.columns = {{"result", left}, {"counter", left}, {"value"}, {"unit", left}};
  for (const result& r : doc.results) {
    if (is_beaten(r)) continue;
    for (const metric& m : r.counters) {
      s.rows.push_back({r.id, m.name, format_amount(m.value), m.unit});
    }
  }
  return s;
}

/// Each message once, with the results that it concerns.
section message_section(const document& doc) {
  using ids_by_message = grouping<std::vector<std::string>>;
  ids_by_message outcomes;
  grouping<ids_by_message> warnings;
  for (const result& r : doc.results) {
    if (r.message || r.status != status::ok) {
      outcomes[format("{}: {}", name_of(r.status), r.message.value_or("no reason given"))]
          .push_back(r.id);
    }
    for (const warning& w : r.warnings) warnings[w.code][w.message].push_back(r.id);
  }

  section s;
  for (const auto& [code, messages] : warnings) {
    // Messages that quote a figure all differ, though they say the same.
    constexpr std::size_t most_wordings = 5;
    std::size_t wordings = 0;
    std::vector<std::string> others;
    for (const auto& [message, ids] : messages) {
      if (++wordings <= most_wordings) {
        s.notes.push_back({format("warning {}: {}", code, message), {name_some(ids)}});
      } else {
        others.insert(others.end(), ids.begin(), ids.end());
      }
    }
    if (others.empty()) continue;
    s.notes.push_back({format("warning {}: likewise for {}; the JSON has each message", code,
                              count_of(others.size(), "more result")),
                       {name_some(others)}});
  }
  for (const auto& [message, ids] : outcomes) s.notes.push_back({message, {name_some(ids)}});
  if (!doc.run.complete) s.notes.push_back({"The run is incomplete: results may be missing."});
  return s;
}

page page_of(const document& doc) {
  return {device_section(doc), result_section(doc, list_results(doc)), breakdown_section(doc),
          counter_section(doc), message_section(doc)};
}

}  // namespace

std::string render_table(const document& doc) { return terminal_text(page_of(doc)); }
std::string render_markdown(const document& doc) { return markdown_page(page_of(doc)); }

}  // namespace bench::detail
