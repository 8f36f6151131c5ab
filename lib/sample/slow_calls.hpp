#pragma once

#include "sample/candidate.hpp"

namespace bench::detail {

/// The samples that are far from the rest, which a trimmed mean leaves out. One or two are
/// interruptions. If they recur they are part of what the body costs.
class slow_calls {
 public:
  explicit slow_calls(const series& kept);

  /// Whether they recur, and move the mean enough to matter.
  [[nodiscard]] bool recur() const;
  /// Whether sampling should go on, to see if they recur and to learn what they add.
  [[nodiscard]] bool need_more_samples() const;
  /// Keeps the samples after the first of them up to the last, so that their mean is unbiased.
  void keep_whole_periods(series& kept) const;

 private:
  std::vector<std::size_t> positions_;  ///< empty unless they move the mean enough to matter
  std::size_t samples_;
};

/// Whether this body's time is its mean, and not the trimmed one. The host's stalls are no slow
/// calls, so only a gated body's can be.
inline bool has_slow_calls(const candidate& c) {
  return c.source.gated() && slow_calls{c.kept}.recur();
}

}  // namespace bench::detail
