// docs/statistics.md explains the method. test/stats/coverage.cpp is the judge of its constants.
#include "stats/estimate.hpp"

#include "stats/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace bench::detail {
namespace {

using series = std::vector<double>;

constexpr double trim = 0.2;     ///< from each end
constexpr double caution = 2;    ///< standard errors allowed on what the interval itself estimates
constexpr double peeking = 1.1;  ///< sampling tends to stop on an interval that is narrow by luck
constexpr double max_correlation = 0.97;
constexpr std::size_t batches = 8;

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
double trimmed_mean(const series& sorted) {
  const double from = trim * length(sorted);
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
  const double count = trim * n - caution * std::sqrt(n * trim * (1 - trim));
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

/// Sees slow drift under quick noise, which hides it from the lag-one correlation.
double batch_half_width(const series& values) {
  if (values.size() < 4 * batches) return 0;
  const auto cut = [&](std::size_t i) {
    return values.begin() + static_cast<std::ptrdiff_t>(i * values.size() / batches);
  };
  series means;
  for (std::size_t i = 0; i < batches; ++i) means.push_back(mean(series(cut(i), cut(i + 1))));
  return mean_of(means).half_width.value_or(0);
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

estimate locate(const series& samples) {
  series sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  const double value = trimmed_mean(sorted);
  if (samples.size() < 2) return {value, std::nullopt};

  const double n = length(samples);
  const std::size_t outliers = sure_outliers(n);
  const double low = sorted[outliers];
  const double high = sorted[sorted.size() - 1 - outliers];
  if (low == high) return {value, smallest_step(sorted) / n};

  series winsorised = samples;
  for (double& v : winsorised) v = std::clamp(v, low, high);
  const double kept = n - 2 * static_cast<double>(outliers);
  const double correlated =
      student_quantile(0.975, kept - 1) * correlated_error(winsorised, sum_of_squares(winsorised));
  return {value, peeking * n / kept * std::max(correlated, batch_half_width(winsorised))};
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

timing summarize(const series& samples, double systematic) {
  const estimate found = locate(samples);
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

interval paired_ratio(const series& baseline, const series& other) {
  series logs(std::min(baseline.size(), other.size()));
  for (std::size_t i = 0; i < logs.size(); ++i) logs[i] = std::log(baseline[i] / other[i]);
  const estimate found = locate(logs);
  interval ratio{std::exp(found.value)};
  if (found.half_width) {
    ratio.ci_low = std::exp(found.value - *found.half_width);
    ratio.ci_high = std::exp(found.value + *found.half_width);
  }
  return ratio;
}

series thin(const series& values, std::size_t limit) {
  series kept(std::min(limit, values.size()));
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = values[i * values.size() / kept.size()];
  return kept;
}

}  // namespace bench::detail
