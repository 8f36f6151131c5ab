#include "contest/finals.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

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
  return may_win(claim_of(r)) ? std::optional{upper_end(*time_of(r))} : std::nullopt;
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
claim finals::present_claim(const entrant& e) const {
  claim c = claim_of(*e.latest);
  if (measured_again_.count(e.case_index) == 0) c.out = time_of(*e.latest) == nullptr;
  return c;
}

/// Those that may win, the leader first. If none may, one of the barred still has to be the best.
std::vector<const finals::entrant*> finals::eligible() const {
  std::vector<const entrant*> sound;
  std::vector<const entrant*> barred;
  for (const entrant& e : entrants_) {
    if (const claim c = present_claim(e); !c.out) (may_win(c) ? sound : barred).push_back(&e);
  }
  auto& field = sound.empty() ? barred : sound;
  std::stable_sort(field.begin(), field.end(),
                   [&](auto* a, auto* b) { return present_claim(*a) < present_claim(*b); });
  return field;
}

std::set<std::size_t> finals::next_round() {
  const std::vector<const entrant*> field = eligible();
  if (field.empty()) return {};
  const entrant& leader = *field.front();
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
  const bool unopposed = entrants_.size() == 1 && !is_beaten(*leader.latest);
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
