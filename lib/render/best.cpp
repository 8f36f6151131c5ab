#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/identity.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"
#include "render/page.hpp"
#include "render/render.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace bench::detail {
namespace {

struct candidate {
  std::string choice;  ///< "block=256, unroll=4"
  timing time;
};

/// The results that differ only on the tuning axes.
struct contest {
  std::vector<std::string> heading;  ///< the case without those axes, the backend and the device
  std::vector<candidate> candidates;
};

grouping<contest> contests_of(const document& doc, const std::vector<std::string>& tuning) {
  grouping<contest> contests;
  for (const result& r : doc.results) {
    std::vector<std::string> choice;
    std::vector<axis_value> others;
    for (const axis_value& axis : r.axes) {
      if (std::find(tuning.begin(), tuning.end(), axis.name) == tuning.end()) {
        others.push_back(axis);
      } else {
        choice.push_back(axis.name + '=' + axis.value.text());
      }
    }
    if (choice.empty()) continue;
    const std::vector<std::string> heading{
        case_name(r.benchmark, others), r.backend,
        r.device && doc.devices.size() > 1 ? std::to_string(*r.device) : ""};
    contest& c = contests[format("{}", fmt::join(heading, "\n"))];
    c.heading = heading;
    if (const timing* time = time_of(r); time && !has_warning(r, "first-call-only")) {
      c.candidates.push_back({format("{}", fmt::join(choice, ", ")), *time});
    }
  }
  return contests;
}

void add_winners(section& s, contest c) {
  const auto add_row = [&](std::initializer_list<std::string> cells) {
    auto& row = s.rows.emplace_back(c.heading);
    row.insert(row.end(), cells);
  };
  auto& ranked = c.candidates;
  if (ranked.empty()) {
    add_row({"none was measured"});
    return;
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const candidate& a, const candidate& b) {
    return a.time.estimate < b.time.estimate;
  });
  const double reach = ranked.front().time.ci_high.value_or(ranked.front().time.estimate);
  const auto beaten = std::stable_partition(
      ranked.begin() + 1, ranked.end(),
      [&](const auto& other) { return other.time.ci_low.value_or(other.time.estimate) <= reach; });
  const bool tied = beaten - ranked.begin() > 1;
  std::for_each(ranked.begin(), beaten, [&](const candidate& winner) {
    add_row({winner.choice, format_time(winner.time.estimate), format_margin(winner.time),
             tied ? "tie" : ""});
  });
}

}  // namespace

std::string render_best(const document& doc, const std::vector<std::string>& tuning) {
  constexpr auto left = column::align::left;
  section s;
  s.title = format("Best {}", fmt::join(tuning, ", "));
  s.columns = {{"case", left}, {"backend", left}, {"device"},     {"best", left},
               {"time"},       {"95% CI"},        {"notes", left}};
  for (const auto& entry : contests_of(doc, tuning)) add_winners(s, entry.second);
  if (s.rows.empty()) s.notes.push_back({"No result has such an axis."});
  return terminal_text({s});
}

}  // namespace bench::detail
