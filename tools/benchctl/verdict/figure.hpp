#pragma once

#include "contest/ranking.hpp"
#include "model/rates.hpp"

#include <bench/result.hpp>

#include <optional>

namespace bench::detail {

/// Which of a result's times a verdict is about.
enum class figure { estimate, mean };

/// The estimate is a trimmed mean, which leaves out slow calls that recur. Where there are such
/// calls the plain mean is judged instead, so that it is noticed when they grow or appear.
inline figure figure_for(const result& r) {
  return has_warning(r, "slow-calls") ? figure::mean : figure::estimate;
}

/// Results that are set against each other must all be judged by the same figure.
inline figure figure_for(const result& a, const result& b) {
  return figure_for(a) == figure::mean ? figure::mean : figure_for(b);
}

/// The time to judge, or nothing if the result has none that is fit for a verdict.
inline std::optional<double> judged_ns(const result& r, figure which = figure::estimate) {
  const timing* time = time_of(r);
  if (time == nullptr || is_beaten(r)) return std::nullopt;
  return which == figure::mean && time->mean > 0 ? time->mean : time->estimate;
}

/// Whether there is a result, with a time that can be judged.
inline bool has_time(const result* r) { return r != nullptr && judged_ns(*r); }

}  // namespace bench::detail
