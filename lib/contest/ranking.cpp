#include "contest/ranking.hpp"

#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"

#include <algorithm>
#include <utility>

namespace bench::detail {
namespace {

bool are_variants_of_one_case(const result& a, const result& b) {
  const std::vector<std::string> variant{std::string{variant_axis}};
  return contest_entry_of(a, variant).key == contest_entry_of(b, variant).key;
}

bool intervals_meet(const timing& leader, const timing& other) {
  return other.ci_low.value_or(other.estimate) <= leader.ci_high.value_or(leader.estimate);
}

/// A race's own outcomes stand. The intervals decide among results that did not race each other,
/// such as the winners of two shards.
void rank(std::vector<placing>& field) {
  std::stable_sort(field.begin(), field.end(), [](const placing& a, const placing& b) {
    return claim_of(*a.measured) < claim_of(*b.measured);
  });
  if (field.empty() || !may_win(claim_of(*field.front().measured))) return;

  const result& leader = *field.front().measured;
  const bool one_race = std::all_of(field.begin() + 1, field.end(), [](const placing& c) {
    return c.measured->race && !has_outcome(*c.measured, race_outcome::best);
  });
  for (placing& c : field) {
    const result& r = *c.measured;
    const bool tied_in_race =
        has_outcome(r, race_outcome::tied) && (one_race || are_variants_of_one_case(leader, r));
    if (tied_in_race || (!is_beaten(r) && intervals_meet(*leader.time_ns, *r.time_ns))) {
      c.outcome = race_outcome::tied;
    }
  }
  field.front().outcome = race_outcome::best;
  std::stable_sort(field.begin(), field.end(), [](const placing& a, const placing& b) {
    return std::pair{a.outcome, a.measured->time_ns->estimate} <
           std::pair{b.outcome, b.measured->time_ns->estimate};
  });
}

}  // namespace

contest_entry contest_entry_of(const result& r, const std::vector<std::string>& tuning) {
  contest_entry entry;
  for (const axis_value& axis : r.axes) {
    (contains(tuning, axis.name) ? entry.choice : entry.others).push_back(axis);
  }
  entry.key = case_name(r.benchmark, entry.others) + '\n' + r.backend + '\n' +
              (r.device ? std::to_string(*r.device) : "");
  return entry;
}

axes_by_benchmark tuning_axes_of(const document& doc, const std::vector<std::string>& named,
                                 axes_by_benchmark known) {
  for (const result& r : doc.results) {
    for (const std::string& axis : named) add_once(known[r.benchmark], axis);
    if (!r.race) continue;
    for (const std::string& axis : r.race->axes) add_once(known[r.benchmark], axis);
  }
  return known;
}

const placing* contest::winner() const { return leader_count() > 0 ? ranked.data() : nullptr; }

std::size_t contest::leader_count() const {
  const auto leads = [](const placing& c) { return c.outcome != race_outcome::beaten; };
  return static_cast<std::size_t>(std::partition_point(ranked.begin(), ranked.end(), leads) -
                                  ranked.begin());
}

std::vector<contest> rank_contests(const document& doc, const axes_by_benchmark& tuning) {
  grouping<contest> groups;
  for (const result& r : doc.results) {
    const auto axes = tuning.find(r.benchmark);
    if (axes == tuning.end()) continue;
    contest_entry entry = contest_entry_of(r, axes->second);
    if (entry.choice.empty()) continue;
    contest& c = groups[entry.key];
    if (c.first == nullptr) c = {&r, std::move(entry.others)};
    c.raced |= r.race.has_value();
    auto& timed = claim_of(r).barred ? c.passed_over : c.ranked;
    (time_of(r) != nullptr ? timed : c.untimed).push_back({&r, std::move(entry.choice)});
  }
  std::vector<contest> contests;
  contests.reserve(groups.size());
  for (const auto& group : groups) rank(contests.emplace_back(group.second).ranked);
  return contests;
}

std::string choice_text(const std::vector<axis_value>& choice) {
  return joined(mapped(choice, [](const axis_value& a) { return a.name + '=' + a.value.text(); }));
}

}  // namespace bench::detail
