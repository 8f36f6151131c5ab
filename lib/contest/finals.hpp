#pragma once

#include "contest/claim.hpp"

#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace bench::detail {

/// The time that a later case has to beat, if this result is fit to set one.
std::optional<double> time_to_beat_from(const result& r);

/// Decides one contest of `--race`, once each of its cases has been measured.
///
/// Whatever is not clearly behind the leader is measured again, and the quickest in those fresh
/// samples wins. If the choice was close, the winner is measured once more for its reported time.
/// No case is measured more than three times in all.
class finals {
 public:
  struct entrant {
    std::size_t case_index;  ///< variants share one, and are measured together
    const result* latest;
  };

  /// The results must stay where they are. They are read anew in each call below.
  explicit finals(std::vector<entrant> entrants) : entrants_{std::move(entrants)} {}

  /// Whether the results already have their standings, from a resumed run or from `state::race`.
  [[nodiscard]] bool decided_already() const;
  /// The cases whose results are to be replaced with fresh ones. None, once there is an outcome.
  std::set<std::size_t> next_round();
  /// For each entrant, after the last round. It means nothing for one that has no time.
  [[nodiscard]] std::vector<race_outcome> outcomes() const;

 private:
  [[nodiscard]] claim present_claim(const entrant& e) const;
  [[nodiscard]] std::vector<const entrant*> eligible() const;

  std::vector<entrant> entrants_;
  std::set<std::size_t> measured_again_;
  std::set<std::size_t> measured_as_winner_;
  const result* winner_ = nullptr;
};

}  // namespace bench::detail
