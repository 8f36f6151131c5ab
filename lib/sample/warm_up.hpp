#pragma once

#include "platform/thresholds.hpp"
#include "sample/candidate.hpp"
#include "sample/slow_calls.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace bench::detail {

/// Finds the end of a body's warm-up. If the halves of a window of samples disagree, the first half
/// was warm-up and a longer window follows. If they agree the whole window is kept, so a steady
/// kernel pays nothing for the check.
class warm_up {
 public:
  /// Call after each sample. Drops those that were warm-up, and returns true once the rest agree.
  /// A difference of `unseen_ns` is put down to the timer or the launch phase.
  bool is_over(series& kept, const settings& config, double unseen_ns) {
    if (kept.size() < window_) return false;
    if (first_ns_.empty()) first_ns_ = kept.ns;
    drifting_ = !is_steady(kept, config, unseen_ns);
    if (!drifting_) return true;
    kept.keep_last(window_ / 2);
    window_ += window_ / 2;
    return false;
  }
  /// A slow start of less than the launch phases' swing shows only once there are two whole blocks.
  /// Drops the first if it is plainly slower than the second, and returns whether it was.
  static bool drop_slow_first_block(series& kept) {
    constexpr std::size_t block = launch_phases::block;
    if (kept.size() != 2 * block || kept.rounds.front() != 0 || kept.layout().block == 0 ||
        slow_calls{kept}.need_more_samples()) {
      return false;
    }
    series second = kept;
    second.keep_last(block);
    const estimate later = second.located();
    const double earlier = trimmed_mean({kept.ns.begin(), kept.ns.begin() + block});
    if (earlier <= later.value + 2 * later.half_width.value_or(later.value)) return false;
    kept = std::move(second);
    return true;
  }
  /// For a source whose method is new.
  void forget_first_window() { first_ns_.clear(); }
  /// Whether the last whole window showed a drift.
  [[nodiscard]] bool drifting() const { return drifting_; }

  /// Whether calls have kept getting slower, as those of a body whose data grows with each one do.
  /// Such a rise can be too gentle for any window to show, and no warm-up would end it.
  [[nodiscard]] bool keeps_slowing(const series& kept, bool gated) const {
    const std::vector<double>& ns = kept.ns;
    if (ns.size() < thresholds::first_window) return false;
    std::array<double, 4> quarters{};
    for (std::size_t i = 0; i < quarters.size(); ++i) {
      const auto at = [&](std::size_t q) {
        return ns.begin() + static_cast<std::ptrdiff_t>(q * ns.size() / 4);
      };
      quarters.at(i) = median({at(i), at(i + 1)});
    }
    const double rise = quarters[3] - quarters[0];
    const double first = first_ns_.empty() ? quarters[0] : median(first_ns_);
    if (rise <= std::max(noise_of(ns), kept.tick_ns)) return false;
    if (gated)
      return std::min(quarters[2], quarters[3]) >
             (1 + thresholds::drift_share) * first + kept.resolution_ns;

    // One step in the host's speed lifts at most two quarters above the one before.
    const auto stalls = [&](double before, double after) { return after - before < rise / 20; };
    return quarters[3] > (1 + thresholds::host_drift_share) * first &&
           std::adjacent_find(quarters.begin(), quarters.end(), stalls) == quarters.end();
  }

 private:
  /// The steps between neighbours measure the noise without the drift. For normal noise, this is
  /// three standard errors of the difference between the two halves of a series.
  static double noise_of(const std::vector<double>& ns) {
    std::vector<double> steps;
    for (std::size_t i = 1; i < ns.size(); ++i) steps.push_back(std::abs(ns[i] - ns[i - 1]));
    return 7 * trimmed_mean(steps) / std::sqrt(static_cast<double>(ns.size()));
  }

  /// Whether the two halves of a series agree, to within the precision asked for or their own
  /// noise.
  static bool is_steady(const series& kept, const settings& config, double unseen_ns) {
    const std::vector<double>& ns = kept.ns;
    const auto middle = ns.begin() + static_cast<std::ptrdiff_t>(ns.size() / 2);
    const double early = trimmed_mean({ns.begin(), middle});
    const double late = trimmed_mean({middle, ns.end()});
    return std::abs(early - late) <=
           std::max({late * config.precision_percent / 100, config.precision_floor.count(),
                     noise_of(ns), unseen_ns});
  }

  std::size_t window_ = thresholds::first_window;
  std::vector<double> first_ns_;  ///< the first window
  bool drifting_ = false;
};

}  // namespace bench::detail
