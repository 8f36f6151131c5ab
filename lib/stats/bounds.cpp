// docs/tuning.md outlines the method. bench/racing_simulated.cpp is the judge of its constants.
#include "stats/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

/// Two modes are usually no further apart than this share of the time, or than the resolution.
constexpr double usual_mode_gap = 0.2;

}  // namespace

double unseen_error(std::size_t samples, double time, double resolution, double chance) {
  // So many samples in a row may all have come from this share of the calls. The other calls move
  // the estimate as far as trimming leaves them in, and the more there are, the further off they
  // are allowed to be.
  const double seen = std::pow(chance, 1 / static_cast<double>(samples));
  return std::max(usual_mode_gap * time, resolution) * std::max(0.0, (1 - trim_share) / seen - 1);
}

bounded_estimate::bounded_estimate(const std::vector<double>& samples, const sample_layout& layout,
                                   std::optional<double> least_slow_shift)
    : sorted_{samples},
      centre_{least_slow_shift ? mean_of(samples).value : trimmed_mean(samples)},
      value_{least_slow_shift ? centre_ : locate(samples, {layout.tick}).value},
      trim_{least_slow_shift ? 0 : trim_share},
      least_slow_shift_{least_slow_shift},
      tick_{layout.tick} {
  std::sort(sorted_.begin(), sorted_.end());
  if (layout.block == 0 || count() < fewest_blocks * layout.block) return;

  // Only half of each tail is pulled in, since a mode that the estimate just leaves out may yet
  // come into it.
  const auto outliers = static_cast<std::size_t>(trim_ / 2 * static_cast<double>(count()));
  std::vector<double> means(count() / layout.block);
  for (std::size_t i = 0; i < means.size() * layout.block; ++i) {
    const double near = std::clamp(samples[i], sorted_[outliers], sorted_[count() - 1 - outliers]);
    means[i / layout.block] += near / static_cast<double>(layout.block);
  }
  blocks_ = static_cast<double>(means.size());
  block_error_ =
      *mean_of(means).half_width / student_quantile(0.975, blocks_ - 1) / (1 - 2 * trim_);
}

double bounded_estimate::below(double chance) const {
  const double found = error(chance, -1);
  if (!least_slow_shift_) return found;
  // If slow calls may yet prove too rare to count, the estimate may fall to the trimmed mean.
  const bounded_estimate trimmed{sorted_, {tick_}, std::nullopt};
  if (value_ - found >= trimmed.value_ + *least_slow_shift_) return found;
  return std::max(found, value_ - trimmed.value_ + trimmed.error(chance, -1));
}

double bounded_estimate::error(double chance, double direction) const {
  const auto n = static_cast<double>(count());
  const double z = student_quantile(1 - chance, std::numeric_limits<double>::infinity());
  double found = std::max(0.0, direction * (mean_of_quantiles(direction * z) - centre_));
  if (blocks_ != 0)
    found = std::min(found, student_quantile(1 - chance, blocks_ - 1) * block_error_);
  // Samples that share a tick of the timer may still differ by one.
  return std::max(found, z * tick_ / 2 / std::sqrt(n));
}

/// A trimmed mean is the mean of the quantiles that it keeps. The number of samples below a true
/// quantile is binomial, and each quantile is read `shift` standard deviations from its usual rank.
double bounded_estimate::mean_of_quantiles(double shift) const {
  const auto n = static_cast<double>(count());
  const std::size_t steps = std::max<std::size_t>(count(), 32);
  const double width = (1 - 2 * trim_) / static_cast<double>(steps);
  double sum = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    const double share = trim_ + (static_cast<double>(step) + 0.5) * width;
    const double rank = n * share + shift * std::sqrt(n * share * (1 - share));
    sum += sorted_[static_cast<std::size_t>(std::clamp(rank, 0.0, n - 1))];
  }
  return sum / static_cast<double>(steps);
}

}  // namespace bench::detail
