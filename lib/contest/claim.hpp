#pragma once

#include "model/rates.hpp"

#include <bench/result.hpp>

#include <tuple>

// Who may win a contest, and who is ahead. Whatever chooses or names a winner asks here.

namespace bench::detail {

inline bool has_outcome(const result& r, race_outcome outcome) {
  return r.race && r.race->outcome == outcome;
}

/// Whether a race gave up on a result, so that its time is rough and it may not have been checked.
inline bool is_beaten(const result& r) {
  return r.status == status::ok && has_outcome(r, race_outcome::beaten);
}

/// Whether a result was measured as if there were no race, as only a race's winner is.
inline bool is_fully_measured(const result& r) {
  return !r.race || has_outcome(r, race_outcome::best);
}

/// The time that verdicts and winners rest on. Null if the result has none, or only a rough one.
inline const timing* precise_time_of(const result& r) {
  return is_beaten(r) ? nullptr : time_of(r);
}

/// An entrant's claim to win. Each member outweighs those after it.
struct claim {
  bool out = false;     ///< it has failed, or has been given up
  bool barred = false;  ///< its time may not be that of the work
  bool tied = false;    ///< it tied with a race's winner, which leads even if it reads slower
  double time_ns = 0;
};

inline claim claim_of(const result& r) {
  const timing* const time = time_of(r);
  return {precise_time_of(r) == nullptr, r.barred_by.has_value(),
          has_outcome(r, race_outcome::tied), time != nullptr ? time->estimate : 0};
}

inline bool may_win(const claim& c) { return !c.out && !c.barred; }

/// The stronger claim comes first.
inline bool operator<(const claim& a, const claim& b) {
  return std::tie(a.out, a.barred, a.tied, a.time_ns) <
         std::tie(b.out, b.barred, b.tied, b.time_ns);
}

}  // namespace bench::detail
