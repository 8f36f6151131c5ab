#pragma once

#include "platform/thresholds.hpp"
#include "sample/candidate.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {

/// Finds the end of a body's warm-up. If the halves of a window of samples disagree, the first half
/// was warm-up and a longer window follows. If they agree the whole window is kept, so a steady
/// kernel pays nothing for the check.
class warm_up {
 public:
  /// Call after each sample. Drops those that were warm-up, and returns true once the rest agree.
  bool is_over(series& kept, const settings& config) {
    if (kept.size() < window_) return false;
    drifting_ = !is_steady(kept, config);
    if (!drifting_) return true;
    kept.keep_last(window_ / 2);
    window_ += window_ / 2;
    return false;
  }
  /// Whether the last whole window showed a drift.
  [[nodiscard]] bool drifting() const { return drifting_; }

 private:
  /// Whether the two halves of a series agree, to within the precision asked for or their own
  /// noise.
  static bool is_steady(const series& kept, const settings& config) {
    const std::vector<double>& ns = kept.ns;
    const auto middle = ns.begin() + static_cast<std::ptrdiff_t>(ns.size() / 2);
    const double early = trimmed_mean({ns.begin(), middle});
    const double late = trimmed_mean({middle, ns.end()});

    // The steps between neighbours measure the noise without the drift. For normal noise, this
    // bound is three standard errors of the difference between the two halves.
    std::vector<double> steps;
    for (std::size_t i = 1; i < ns.size(); ++i) steps.push_back(std::abs(ns[i] - ns[i - 1]));
    const double noise = 7 * trimmed_mean(steps) / std::sqrt(static_cast<double>(ns.size()));
    return std::abs(early - late) <=
           std::max({late * config.precision_percent / 100, config.precision_floor.count(), noise,
                     kept.tick_ns});
  }

  std::size_t window_ = thresholds::first_window;
  bool drifting_ = false;
};

}  // namespace bench::detail
