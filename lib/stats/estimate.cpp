// docs/backends.md explains the method. test/stats/coverage.cpp is the judge of its constants.
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>

namespace bench::detail {
namespace {

using series = std::vector<double>;

constexpr double caution = 2;    ///< standard errors allowed on what the interval itself estimates
constexpr double peeking = 1.1;  ///< sampling tends to stop on an interval that is narrow by luck
constexpr double max_correlation = 0.97;
/// Two or four samples of each phase cannot show how alike neighbours are, so this is assumed.
constexpr double assumed_correlation = 0.8;
constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr std::size_t batches = 8;
/// Beyond this many blocks, neighbours may share a drift.
constexpr std::size_t most_independent_blocks = 16;

double length(const series& values) { return static_cast<double>(values.size()); }

/// Summing differences makes the mean of equal values exact.
double mean(const series& values) {
  const double origin = values.front();
  const auto add = [&](double sum, double v) { return sum + (v - origin); };
  return origin + std::accumulate(values.begin(), values.end(), 0.0, add) / length(values);
}

double sum_of_squares(const series& values) {
  const double centre = mean(values);
  const auto add = [&](double sum, double v) { return sum + (v - centre) * (v - centre); };
  return std::accumulate(values.begin(), values.end(), 0.0, add);
}

/// A sample that straddles a cut counts in part, so that the share trimmed is the same at any size.
double trimmed_mean_of_sorted(const series& sorted) {
  const double from = trim_share * length(sorted);
  const double to = length(sorted) - from;
  const double origin = sorted[sorted.size() / 2];
  double sum = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto rank = static_cast<double>(i);
    sum += std::max(0.0, std::min(rank + 1, to) - std::max(rank, from)) * (sorted[i] - origin);
  }
  return origin + sum / (to - from);
}

/// How many samples at each end surely lie in the tail that is trimmed. Two slow samples in ten
/// may be outliers, or a second mode that more samples would bring into the estimate.
std::size_t sure_outliers(double n) {
  const double count = trim_share * n - caution * std::sqrt(n * trim_share * (1 - trim_share));
  return static_cast<std::size_t>(std::max(0.0, count));
}

/// An upper bound on the lag-one autocorrelation, from von Neumann's ratio.
double correlation_bound(const series& values, double squares) {
  double steps = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    steps += (values[i] - values[i - 1]) * (values[i] - values[i - 1]);
  }
  const double seen = 1 - steps / (2 * squares);
  // Fewer than ten samples say nothing of correlation, and Student's t is already wide there.
  const double n = std::max(length(values), 10.0);
  const double bias = 4 * std::max(seen, 0.0) / n;
  const double error = std::sqrt(std::max(0.0, 1 - seen * seen) / n);
  return std::clamp(seen + bias + caution * error, 0.0, max_correlation);
}

/// The standard error of the mean of a first-order autoregressive series.
double correlated_error(const series& values, double squares) {
  const double n = length(values);
  const double r = correlation_bound(values, squares);
  // The share of the variance that is in the mean, and so is missing from `squares`.
  const double share =
      ((1 + r) / (1 - r) - 2 * r * (1 - std::pow(r, n)) / (n * (1 - r) * (1 - r))) / n;
  return std::sqrt(squares / n * share / (1 - share));
}

/// The means of equal, consecutive parts of the series.
series means_of_parts(const series& values, std::size_t parts) {
  const auto cut = [&](std::size_t i) {
    return values.begin() + static_cast<std::ptrdiff_t>(i * values.size() / parts);
  };
  series means;
  for (std::size_t i = 0; i < parts; ++i) means.push_back(mean(series(cut(i), cut(i + 1))));
  return means;
}

/// The half-width of the mean of a series in which neighbours may be alike.
double correlated_half_width(const series& values, double degrees_of_freedom) {
  const double squares = sum_of_squares(values);
  if (squares == 0) return 0;
  const double width =
      student_quantile(0.975, degrees_of_freedom) * correlated_error(values, squares);
  // Batch means see a slow drift under quick noise, which hides it from the lag-one correlation.
  if (values.size() < 4 * batches) return width;
  return std::max(width, *mean_of(means_of_parts(values, batches)).half_width);
}

/// The same, from the scatter among samples of one phase. What differs between the phases cancels
/// if each was visited equally often, and more than once. There is no such width otherwise.
double half_width_within_phases(const series& values, const std::vector<std::size_t>& phases) {
  if (phases.empty()) return unbounded;
  std::vector<series> of_phase(*std::max_element(phases.begin(), phases.end()) + 1);
  for (std::size_t i = 0; i < values.size(); ++i) of_phase[phases[i]].push_back(values[i]);
  double squares = 0;
  for (const series& alike : of_phase) {
    if (alike.size() < 2 || alike.size() != of_phase.front().size()) return unbounded;
    squares += sum_of_squares(alike);
  }
  const auto freedom = static_cast<double>(values.size() - of_phase.size());
  const double inflation = (1 + assumed_correlation) / (1 - assumed_correlation);
  return student_quantile(0.975, freedom) *
         std::sqrt(inflation * squares / freedom / length(values));
}

/// The same, from the scatter among balanced blocks, within each of which the phases cancel.
double half_width_between_blocks(const series& values, std::size_t block) {
  const series means = means_of_parts(values, values.size() / block);
  return means.size() <= most_independent_blocks ? *mean_of(means).half_width
                                                 : correlated_half_width(means, length(means) - 1);
}

/// The half-width of the mean of a Winsorised series, of which `kept` values are unchanged.
double half_width_of(const series& values, double kept, const sample_layout& layout) {
  const bool has_blocks = layout.block != 0 && values.size() >= fewest_blocks * layout.block;
  const double by_design = has_blocks ? half_width_between_blocks(values, layout.block)
                                      : half_width_within_phases(values, layout.phases);
  const double width = std::min(correlated_half_width(values, kept - 1), by_design);
  return peeking * length(values) / kept * width;
}

series clamped(series values, double low, double high) {
  for (double& v : values) v = std::clamp(v, low, high);
  return values;
}

/// The timer's tick, as far as the samples show it: zero if they are all the same.
double smallest_step(const series& sorted) {
  double step = sorted.back() - sorted.front();
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] > sorted[i - 1]) step = std::min(step, sorted[i] - sorted[i - 1]);
  }
  return step;
}

}  // namespace

double trimmed_mean(series values) {
  std::sort(values.begin(), values.end());
  return trimmed_mean_of_sorted(values);
}

estimate locate(const series& samples, const sample_layout& layout) {
  series sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  const double value = trimmed_mean_of_sorted(sorted);
  if (samples.size() < 2) return {value, std::nullopt};
  const double n = length(samples);
  const auto rank = [&](std::size_t outliers) {
    return std::pair{sorted[outliers], sorted[sorted.size() - 1 - outliers]};
  };

  // A tick that none of n samples fell on may still hold 3/n of them.
  const double unseen_ticks = 3 * layout.tick / n;
  const std::size_t outliers = sure_outliers(n);
  const auto [low, high] = rank(outliers);

  // When the middle of the series spans two ticks or less, the share of samples on each tick is
  // what locates the time, and trimming would bias it. Only what lies over a tick beyond is an
  // outlier.
  const auto [first, last] = rank(static_cast<std::size_t>(trim_share * n));
  if (layout.tick > 0 && last - first < 2.5 * layout.tick) {
    const double from = first - layout.tick;
    const double to = last + layout.tick;
    // Until they are surely outliers they may be a second mode, so they still widen the interval.
    const series doubted = clamped(samples, std::min(from, low), std::max(to, high));
    return {mean(clamped(samples, from, to)),
            std::max(half_width_of(doubted, n, layout), unseen_ticks)};
  }

  if (low == high) return {value, smallest_step(sorted) / n};
  const double kept = n - 2 * static_cast<double>(outliers);
  return {value, std::max(half_width_of(clamped(samples, low, high), kept, layout), unseen_ticks)};
}

estimate mean_of(const series& values) {
  if (values.size() < 2) return {values.front(), std::nullopt};
  const double n = length(values);
  const double error = std::sqrt(sum_of_squares(values) / (n - 1) / n);
  return {mean(values), student_quantile(0.975, n - 1) * error};
}

double median(series values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

double lower_end(double time, double half_width) {
  return std::max(time - half_width, time / 1000);
}

timing summarize(const series& samples, double systematic, const sample_layout& layout) {
  const estimate found = locate(samples, layout);
  const auto [min, max] = std::minmax_element(samples.begin(), samples.end());
  timing t;
  t.estimate = found.value;
  t.median = median(samples);
  t.mean = mean(samples);
  t.min = *min;
  t.max = *max;
  if (found.half_width) {
    const double half_width = std::hypot(*found.half_width, systematic);
    t.ci_low = lower_end(found.value, half_width);
    t.ci_high = found.value + half_width;
    t.stddev = std::sqrt(sum_of_squares(samples) / (length(samples) - 1));
  }
  return t;
}

void use_mean(timing& time, const series& samples, double systematic) {
  const double half_width = std::hypot(mean_of(samples).half_width.value(), systematic);
  time.estimate = time.mean;
  time.ci_low = lower_end(time.mean, half_width);
  time.ci_high = time.mean + half_width;
}

series thin(const series& values, std::size_t limit) {
  series kept(std::min(limit, values.size()));
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = values[i * values.size() / kept.size()];
  return kept;
}

}  // namespace bench::detail
