#include "benchctl/judge.hpp"

#include "model/rates.hpp"
#include "stats/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

// Spreads are fractions of the time, which makes them spreads of its logarithm too.

namespace bench::detail {
namespace {

double square(double x) { return x * x; }

double floor_variance(const result& r) {
  using namespace noise_floor;
  if (r.backend == "cpu") return square(cpu_fraction);
  const double ns = r.time_ns->estimate;
  const double operations = r.breakdown ? operation_count(*r.breakdown) : 0;
  const double short_ns =
      operations >= 1
          ? std::clamp(short_fraction * ns, operations * short_least_ns, operations * short_most_ns)
          : std::clamp(short_fraction * ns, short_least_ns, short_most_uncounted_ns);
  const bool traced_gaps = r.backend == "cupti" && operations > 1;
  return square(gpu_fraction) + square(short_ns / ns) +
         (traced_gaps ? square(traced_gaps_fraction) : 0);
}

/// How far one side's estimate would move if its run were made again.
struct uncertainty {
  double variance = 0;
  double degrees_of_freedom = std::numeric_limits<double>::infinity();
};

uncertainty of_single_run(const result& r) {
  constexpr double sigmas_in_interval = 2 * 1.96;
  const timing& time = *r.time_ns;
  const double width = time.ci_high.value_or(time.estimate) - time.ci_low.value_or(time.estimate);
  return {floor_variance(r) + square(width / sigmas_in_interval / time.estimate)};
}

uncertainty uncertainty_of(const result& r) {
  const auto count = static_cast<double>(r.passes_ns.size());
  const double mean = std::accumulate(r.passes_ns.begin(), r.passes_ns.end(), 0.0) / count;
  if (count < 2 || !(mean > 0)) return of_single_run(r);
  double squares = noise_floor::weight_in_passes * floor_variance(r);
  for (const double pass : r.passes_ns) squares += square((pass / mean) - 1);
  const double freedom = count - 1 + noise_floor::weight_in_passes;
  return {squares / freedom / count, freedom};
}

/// Welch's interval, with Bonferroni's allowance for the number of pairs.
double half_width(const uncertainty& a, const uncertainty& b, std::size_t pair_count) {
  const double variance = a.variance + b.variance;
  if (!std::isfinite(variance)) return std::numeric_limits<double>::infinity();
  const double freedom = 1 / ((square(a.variance / variance) / a.degrees_of_freedom) +
                              (square(b.variance / variance) / b.degrees_of_freedom));
  const double tail = false_alarm_chance / 2 / static_cast<double>(pair_count);
  return student_quantile(1 - tail, freedom) * std::sqrt(variance);
}

}  // namespace

void judge(compared_pair& pair, std::size_t pair_count, double threshold_percent) {
  const result& before = *pair.before;
  const result& after = *pair.after;
  const uncertainty a = uncertainty_of(before);
  const uncertainty b = uncertainty_of(after);
  const double ratio = after.time_ns->estimate / before.time_ns->estimate;
  const double margin = half_width(a, b, pair_count);
  pair.ratio = interval{ratio, ratio * std::exp(-margin), ratio * std::exp(margin)};

  const double change = std::abs(std::log(ratio));
  const double threshold = std::log1p(threshold_percent / 100);
  if (change > threshold) {
    const verdict direction = ratio > 1 ? verdict::slower : verdict::faster;
    pair.verdict = change > margin ? direction : verdict::unclear;
    return;
  }
  const double floors = floor_variance(before) + floor_variance(after);
  const bool steady = a.variance + b.variance <= square(noise_floor::noisy_multiple) * floors;
  pair.verdict = steady || change + margin <= threshold ? verdict::same : verdict::unclear;
}

}  // namespace bench::detail
