#include "render/race_rows.hpp"

#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/identity.hpp"
#include "model/names.hpp"
#include "render/best.hpp"

#include <algorithm>
#include <unordered_map>

namespace bench::detail {
namespace {

/// How many of a race's beaten results get a line each, and how many of those without a time.
constexpr std::size_t most_losers = 5;

/// Adds a name to the last line, or starts another if that one is full.
void add_wrapped(std::vector<std::string>& lines, const std::string& name) {
  constexpr std::size_t width = 96;
  if (lines.empty() || lines.back().size() + name.size() > width) {
    lines.push_back(name);
  } else {
    lines.back() += "; " + name;
  }
}

/// Returns whether any beaten results were left out.
bool list_ranked(result_listing& listing, const contest& race) {
  const std::size_t shown = std::min(race.ranked.size(), race.leader_count() + most_losers);
  for (std::size_t i = 0; i < shown; ++i) {
    const placing& one = race.ranked[i];
    listing.lines.push_back({one.measured, std::string{name_of(one.outcome)}});
  }
  if (shown == race.ranked.size()) return false;
  listing.lines.push_back(
      {nullptr, format("  and {} more beaten, up to {}", race.ranked.size() - shown,
                       time_text(*race.ranked.back().measured))});
  return true;
}

void list_untimed(result_listing& listing, const contest& race) {
  grouping<std::vector<std::string>> names_by_status;
  for (std::size_t i = 0; i < race.untimed.size(); ++i) {
    const placing& one = race.untimed[i];
    if (i < most_losers) {
      listing.lines.push_back({one.measured});
    } else {
      add_wrapped(names_by_status[std::string{name_of(one.measured->status)}],
                  choice_text(one.choice));
    }
  }
  if (race.untimed.size() <= most_losers) return;
  listing.lines.push_back({nullptr, format("  and {} more without a time, named below",
                                           race.untimed.size() - most_losers)});
  result heading = *race.first;
  heading.axes = race.problem;
  for (const auto& [status, names] : names_by_status) {
    listing.notes.push_back({format("Also {} in {}:", status, result_id(heading)), names});
  }
}

}  // namespace

result_listing list_results(const document& doc) {
  const std::vector<contest> contests = rank_contests(doc, tuning_axes_of(doc));
  std::unordered_map<const result*, const contest*> races;
  for (const contest& c : contests) {
    if (!c.raced) continue;
    for (const auto* part : {&c.ranked, &c.passed_over, &c.untimed}) {
      for (const placing& one : *part) races.emplace(one.measured, &c);
    }
  }

  result_listing listing;
  bool cut = false;
  for (const result& r : doc.results) {
    const auto found = races.find(&r);
    if (found == races.end()) {
      listing.lines.push_back({&r, r.race ? std::string{name_of(r.race->outcome)} : ""});
    } else if (const contest& race = *found->second; race.first == &r) {
      cut |= list_ranked(listing, race);
      for (const auto& one : race.passed_over)
        listing.lines.push_back({one.measured, "passed over"});
      list_untimed(listing, race);
    }
  }
  if (cut) listing.notes.push_back({"The JSON and the CSV hold every beaten result."});
  if (std::any_of(doc.results.begin(), doc.results.end(), is_beaten)) {
    listing.notes.push_back({rough_time_note});
  }
  return listing;
}

}  // namespace bench::detail
