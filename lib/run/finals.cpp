#include "run/finals.hpp"

#include "model/contest.hpp"
#include "model/rates.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// Such a time leaves out the work that the body does only when it is first called.
bool misleading(const result& r) { return has_warning(r, "first-call-only"); }

double upper_end(const timing& time) { return time.ci_high.value_or(time.estimate); }

bool clearly_behind(const result& r, const result& leader) {
  const double reach = upper_end(*time_of(leader));
  const double precision = std::max(reach * leader.settings.precision_percent / 100,
                                    leader.settings.precision_floor.count());
  const timing& time = *time_of(r);
  return time.ci_low.value_or(time.estimate) > reach + precision;
}

}  // namespace

std::optional<double> time_to_beat_from(const result& r) {
  const timing* const time = time_of(r);
  if (time == nullptr || misleading(r) || has_outcome(r, race_outcome::beaten)) return std::nullopt;
  return upper_end(*time);
}

bool finals::decided_already() const {
  std::size_t winners = 0;
  for (const entrant& e : entrants_) {
    if (time_of(*e.latest) != nullptr && !e.latest->race) return false;
    if (has_outcome(*e.latest, race_outcome::best)) ++winners;
  }
  return winners == 1;
}

/// A case that was given up gets another chance, since the leader of that moment may have failed
/// since. One that is beaten even without a time to beat has lost its own `state::race`.
std::vector<const finals::entrant*> finals::eligible() const {
  std::vector<const entrant*> sound;
  std::vector<const entrant*> doubtful;
  for (const entrant& e : entrants_) {
    if (time_of(*e.latest) == nullptr) continue;
    if (has_outcome(*e.latest, race_outcome::beaten) && measured_again_.count(e.case_index) != 0)
      continue;
    (misleading(*e.latest) ? doubtful : sound).push_back(&e);
  }
  return sound.empty() ? doubtful : sound;
}

std::set<std::size_t> finals::next_round() {
  const std::vector<const entrant*> field = eligible();
  if (field.empty()) return {};
  const entrant& leader = **std::min_element(field.begin(), field.end(), [](auto* a, auto* b) {
    return time_of(*a->latest)->estimate < time_of(*b->latest)->estimate;
  });
  // The winner need not lead after its last measurement, or the choice would flatter it after all.
  const bool winner_stands = std::any_of(field.begin(), field.end(), [&](const entrant* e) {
    return e->latest == winner_ && !clearly_behind(*winner_, *leader.latest);
  });
  const result& to_match = winner_stands ? *winner_ : *leader.latest;

  std::set<std::size_t> round;
  std::size_t close = 0;
  for (const entrant* e : field) {
    if (clearly_behind(*e->latest, to_match)) continue;
    ++close;
    if (measured_again_.count(e->case_index) == 0) round.insert(e->case_index);
  }
  const bool unopposed =
      entrants_.size() == 1 && !has_outcome(*leader.latest, race_outcome::beaten);
  if (unopposed) round.clear();
  measured_again_.insert(round.begin(), round.end());
  if (!round.empty() || winner_stands) return round;

  winner_ = leader.latest;
  if (close > 1 && measured_as_winner_.insert(leader.case_index).second) return {leader.case_index};
  return {};
}

std::vector<race_outcome> finals::outcomes() const {
  std::vector<race_outcome> all(entrants_.size(), race_outcome::beaten);
  for (const entrant* e : eligible()) {
    if (clearly_behind(*e->latest, *winner_)) continue;
    all[static_cast<std::size_t>(e - entrants_.data())] =
        e->latest == winner_ ? race_outcome::best : race_outcome::tied;
  }
  return all;
}

}  // namespace bench::detail
