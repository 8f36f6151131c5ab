#include "benchctl/compare_output.hpp"

#include "io/json_out.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"
#include "render/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

constexpr std::array worst_first{verdict::slower, verdict::lost, verdict::faster, verdict::unclear,
                                 verdict::added,  verdict::same, verdict::untimed};

std::size_t count_verdicts(const comparison& c, verdict v) {
  return static_cast<std::size_t>(std::count_if(
      c.pairs.begin(), c.pairs.end(), [&](const compared_pair& p) { return p.verdict == v; }));
}

const result& subject_of(const compared_pair& pair) {
  return pair.after != nullptr ? *pair.after : *pair.before;
}

std::string time_cell(const result* r) {
  if (r == nullptr) return "absent";
  const timing* time = time_of(*r);
  return time != nullptr ? format_time(time->estimate) : std::string{name_of(r->status)};
}

std::string reason_cell(const comparison_view& view, const compared_pair& pair) {
  if (pair.before == nullptr) return "only in " + view.after.name;
  if (pair.after == nullptr) return "only in " + view.before.name;
  return pair.ratio ? "" : pair.after->message.value_or("");
}

std::vector<std::string> row_of(const comparison_view& view, const compared_pair& pair) {
  const auto& ratio = pair.ratio;
  return {subject_of(pair).id,
          time_cell(pair.before),
          time_cell(pair.after),
          ratio ? format("{:+.1f}%", 100 * (ratio->estimate - 1)) : "",
          ratio ? format("{:.3f}", ratio->estimate) : "",
          ratio ? format("{:.3f} to {:.3f}", *ratio->ci_low, *ratio->ci_high) : "",
          std::string{name_of(pair.verdict)},
          reason_cell(view, pair)};
}

/// Regressions are shown even past `most_rows`.
section pair_section(const comparison_view& view, std::size_t most_rows) {
  constexpr auto left = column::align::left;
  section s;
  s.columns = {{"result", left}, {"before"},   {"after"},         {"change"},
               {"ratio"},        {"interval"}, {"verdict", left}, {"notes", left}};
  for (const verdict v : worst_first) {
    for (const compared_pair& pair : view.outcome.pairs) {
      if (pair.verdict != v) continue;
      const bool regression = v == verdict::slower || (v == verdict::lost && pair.after != nullptr);
      if (regression || s.rows.size() < most_rows) s.rows.push_back(row_of(view, pair));
    }
  }
  if (const std::size_t cut = view.outcome.pairs.size() - s.rows.size(); cut > 0) {
    s.notes.push_back({"Not shown: " + count_of(cut, "more result") + '.'});
  }
  return s;
}

section warning_section(const comparison& c) {
  section s;
  for (const warning& w : c.warnings) {
    s.notes.push_back({format("warning {}: {}", w.code, w.message)});
  }
  return s;
}

section summary_section(const comparison_view& view) {
  std::vector<std::string> counts;
  for (const verdict v : worst_first) {
    const std::size_t count = count_verdicts(view.outcome, v);
    if (count > 0) counts.push_back(format("{} {}", count, name_of(v)));
  }
  section s;
  s.title = format("{}: {}", view.outcome.regressed ? "Regressed" : "No regression",
                   fmt::join(counts, ", "));
  s.notes.push_back({format("From {} to {}, with a threshold of {}%.", view.before.name,
                            view.after.name, view.options.threshold_percent)});
  if (count_verdicts(view.outcome, verdict::unclear) > 0) {
    s.notes.push_back({"A larger --repeat on both sides narrows the unclear intervals."});
  }
  if (count_verdicts(view.outcome, verdict::lost) > 0) {
    s.notes.push_back({view.options.allow_subset
                           ? "A lost result that is absent is allowed by --allow-subset."
                           : "A lost result had a time and now has none; --allow-subset lets it be "
                             "absent."});
  }
  return s;
}

json_out side_json(const result* r) {
  if (r == nullptr) return nullptr;
  const timing* time = time_of(*r);
  return {{"status", std::string{name_of(r->status)}},
          {"message", r->message ? json_out(*r->message) : json_out{}},
          {"time_ns", time != nullptr ? interval_json(*time) : json_out{}},
          {"processes", std::max<std::size_t>(1, r->passes_ns.size())}};
}

json_out pair_json(const compared_pair& pair) {
  const result& r = subject_of(pair);
  return {{"id", r.id},
          {"benchmark", r.benchmark},
          {"axes", axes_json(r.axes)},
          {"backend", r.backend},
          {"verdict", std::string{name_of(pair.verdict)}},
          {"ratio", pair.ratio ? interval_json(*pair.ratio) : json_out{}},
          {"before", side_json(pair.before)},
          {"after", side_json(pair.after)}};
}

}  // namespace

std::string comparison_table(const comparison_view& view) {
  return terminal_text({pair_section(view, std::numeric_limits<std::size_t>::max()),
                        warning_section(view.outcome), summary_section(view)});
}

std::string comparison_markdown(const comparison_view& view) {
  constexpr std::size_t rows_in_a_comment = 200;
  return markdown_page({summary_section(view), warning_section(view.outcome),
                        pair_section(view, rows_in_a_comment)});
}

std::string comparison_json(const comparison_view& view) {
  json_out root{{"format", "libbench-comparison"},
                {"format_version", 1},
                {"before", view.before.name},
                {"after", view.after.name},
                {"threshold_percent", exact_number(view.options.threshold_percent)},
                {"regressed", view.outcome.regressed},
                {"counts", json_out::object()},
                {"warnings", json_out::array()},
                {"pairs", json_out::array()}};
  for (const verdict v : worst_first) {
    root["counts"][std::string{name_of(v)}] = count_verdicts(view.outcome, v);
  }
  for (const warning& w : view.outcome.warnings) {
    root["warnings"].push_back({{"code", w.code}, {"message", w.message}});
  }
  for (const compared_pair& pair : view.outcome.pairs) root["pairs"].push_back(pair_json(pair));
  return file_text(root);
}

}  // namespace bench::detail
