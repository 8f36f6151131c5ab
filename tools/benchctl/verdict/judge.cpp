// Judges two runs that were made one after the other. docs/comparing.md explains the method, and
// bench/gate_rates.cpp counts its mistakes. Times are logarithms throughout.

#include "benchctl/verdict/comparison.hpp"
#include "model/format.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

/// Noise between processes is taken to have the heavy tails of Student's t with this many degrees
/// of freedom.
constexpr double tail_freedom = 5;

/// The floors are raised to fit the results, but only so far, so that a run in which everything
/// changed is not taken for noise. Fewer results are weaker evidence, and raise them less.
constexpr std::size_t fewest_to_scale_floors = 8;
constexpr double floor_scale_per_result = 1.0 / 3;
constexpr double largest_floor_scale = 10;

/// A small suite often looks somewhat noisy by chance, and raising its floors then would hide real
/// changes. So most of its results must differ by this many times as much as expected. If they
/// differ by several times what it may allow for, they are taken to have changed.
constexpr std::size_t large_suite = 40;
constexpr double plainly_noisy = 2.75;
constexpr double beyond_noise = 3;

/// However short a kernel is, a slowdown of this share is not passed over as an everyday one.
constexpr double never_everyday = 0.25;

double square(double x) { return x * x; }

/// A quantile of that heavy-tailed noise, in standard deviations.
double noise_quantile(double probability) {
  return student_quantile(probability, tail_freedom) * std::sqrt((tail_freedom - 2) / tail_freedom);
}

/// The figure of a result that is judged in this pair.
log_time figure_of(const result& r, const compared_pair& pair) {
  if (!pair.by_gpu_part || basis_of(r) != time_basis::whole) return log_time{r};
  result busy = r;
  use_busy_time(busy);
  return log_time{busy};
}

struct trial {
  compared_pair* pair;
  log_time before;
  log_time after;

  [[nodiscard]] bool gated() const { return pair->before->gated && pair->after->gated; }
};

double count_of_passes(const log_time& e) { return static_cast<double>(e.passes.size()); }

/// Adds the differences that are probably just noise, in units of their floors: between passes if
/// there are some, and otherwise between the two runs.
void add_noise_scores(std::vector<double>& scores, const trial& t) {
  for (const log_time* e : {&t.before, &t.after}) {
    if (e->passes.size() < 2) continue;
    const double score = (e->passes[1] - e->passes[0]) / (std::sqrt(2.0) * e->floor);
    scores.insert(scores.end(), {score, -score});
  }
  if (t.before.passes.size() > 1 || t.after.passes.size() > 1) return;
  scores.push_back((t.after.value - t.before.value) /
                   std::hypot(std::hypot(t.before.floor, t.before.own_error),
                              std::hypot(t.after.floor, t.after.own_error)));
}

/// How many times noisier than their floors the gated, or the ungated, results are as a whole. Real
/// changes are not mistaken for noise if most go one way, or if a quarter of the results are quiet.
double floor_scale(const std::vector<trial>& trials, bool gated) {
  std::vector<double> scores;
  std::size_t count = 0;
  for (const trial& t : trials) {
    if (t.gated() != gated) continue;
    add_noise_scores(scores, t);
    ++count;
  }
  if (count < fewest_to_scale_floors) return 1;
  // Each quartile is read a standard error or so further out, as too low a scale is the worse
  // fault.
  const double slack = 0.5 / std::sqrt(static_cast<double>(count));
  const auto quantile = [&](double share) {
    return scores[static_cast<std::size_t>(share * static_cast<double>(scores.size()))];
  };
  std::sort(scores.begin(), scores.end());
  const double both_ways =
      std::min(quantile(0.75 + slack), -quantile(0.25 - slack)) / noise_quantile(0.75);
  for (double& score : scores) score = std::abs(score);
  std::sort(scores.begin(), scores.end());
  const double quietest = quantile(0.25 + slack) / noise_quantile(0.625);
  const double typical = quantile(0.5 + slack) / noise_quantile(0.75);
  const double most =
      std::min(largest_floor_scale, floor_scale_per_result * static_cast<double>(count));
  if (count < large_suite && (typical < plainly_noisy || typical > beyond_noise * most)) return 1;
  return std::clamp(std::min(both_ways, 2 * quietest), 1.0, most);
}

/// The variance of one side's value. Passes can show more noise than the floor, but never less.
double variance_of(const log_time& e, double scale) {
  return (square(std::max(scale * e.floor, e.deviation)) / count_of_passes(e)) +
         square(e.own_error);
}

/// Turns standard errors into margins that allow for the number of pairs.
class margins {
 public:
  explicit margins(std::size_t pair_count)
      : confidence_{1 - tail_chance(pair_count)},
        heavy_{noise_quantile(confidence_)},
        normal_{student_quantile(confidence_, std::numeric_limits<double>::infinity())} {}

  [[nodiscard]] double between(const log_time& a, const log_time& b, double scale) const {
    const double variance_a = variance_of(a, scale);
    const double variance_b = variance_of(b, scale);
    const double variance = variance_a + variance_b;
    if (!std::isfinite(variance)) return std::numeric_limits<double>::infinity();
    double multiple = heavy_;
    if (a.passes.size() > 1 && b.passes.size() > 1) {
      // With enough passes Welch's test needs no assumption about the tails, and is narrower.
      const double freedom = 1 / ((square(variance_a / variance) / (count_of_passes(a) - 1)) +
                                  (square(variance_b / variance) / (count_of_passes(b) - 1)));
      multiple = std::min(multiple, student_quantile(confidence_, freedom));
    }
    return std::hypot(multiple * std::sqrt(variance), std::max(a.mode_gap, b.mode_gap),
                      normal_ * std::hypot(a.slow_call_error, b.slow_call_error));
  }

  /// The margin that one pass from each side would have as single runs.
  [[nodiscard]] double between_passes(const log_time& a, const log_time& b, double scale) const {
    return std::hypot(heavy_ * scale * std::hypot(a.floor, b.floor),
                      heavy_ * std::hypot(a.own_error, b.own_error),
                      std::max(a.mode_gap, b.mode_gap));
  }

 private:
  double confidence_;
  double heavy_;
  double normal_;
};

struct bounds {
  double low;
  double high;
};

bounds range_of(const log_time& e) {
  const auto [least, most] = std::minmax_element(e.passes.begin(), e.passes.end());
  return {std::min(*least, e.value), std::max(*most, e.value)};
}

bounds bounds_of(const trial& t, const margins& margin, double scale) {
  const double change = t.after.value - t.before.value;
  const double reach = margin.between(t.before, t.after, scale);
  const bounds usual{change - reach, change + reach};
  const bool two_passes = t.pair->before->passes_ns.size() == 2 ||  //
                          t.pair->after->passes_ns.size() == 2;
  if (!two_passes || t.pair->before->slow_calls || t.pair->after->slow_calls) return usual;
  // Two passes that disagree do not show which was disturbed. A change that holds whichever of
  // them is believed still stands, as it would have after one pass.
  const bounds before = range_of(t.before);
  const bounds after = range_of(t.after);
  const double single = margin.between_passes(t.before, t.after, scale);
  return {std::max(usual.low, after.low - before.high - single),
          std::min(usual.high, after.high - before.low + single)};
}

bool is_noisy(const trial& t, double scale) {
  double seen = 0;
  double usual = 0;
  for (const log_time* e : {&t.before, &t.after}) {
    seen += variance_of(*e, scale) + square(e->slow_call_error);
    usual += square(e->usual) + square(e->mode_gap / 2);
  }
  return !(seen <= square(noisy_multiple) * usual);
}

/// Two runs of unchanged code often differ by this much. For a short kernel that is over 5%.
double everyday_change(const trial& t) {
  const double error = std::sqrt(variance_of(t.before, 1) + variance_of(t.after, 1));
  return std::min(std::max({2 * error, t.before.mode_gap, t.after.mode_gap}),
                  std::log1p(never_everyday));
}

void conclude(const trial& t, const margins& margin, double scale, double threshold_percent) {
  compared_pair& pair = *t.pair;
  const double change = t.after.value - t.before.value;
  auto [low, high] = bounds_of(t, margin, scale);
  const double gaps =
      pair.by_gpu_part ? launch_gaps(pair.after->gated ? *pair.after : *pair.before) : 0;
  if (pair.after->gated) low -= gaps;
  if (pair.before->gated) high += gaps;
  pair.before_ns = t.before.ns;
  pair.after_ns = t.after.ns;
  pair.ratio = interval{t.after.ns / t.before.ns, std::exp(low), std::exp(high)};
  pair.disturbed = t.before.disturbed + t.after.disturbed;

  const double threshold = std::log1p(threshold_percent / 100);
  const bool noisy = is_noisy(t, scale) || gaps > threshold;
  if (change > threshold && low > 0) {
    pair.verdict = verdict::slower;
  } else if (change < -threshold && high < 0) {
    pair.verdict = verdict::faster;
  } else if (std::abs(change) <= threshold && (!noisy || std::max(high, -low) <= threshold)) {
    pair.verdict = verdict::same;
  } else {
    pair.verdict = verdict::unclear;
    const double large = large_change(threshold_percent);
    pair.suspect = noisy ? high > large : change > std::max(large, everyday_change(t));
  }
}

}  // namespace

double large_change(double threshold_percent) {
  return std::log1p(std::max(threshold_percent, large_change_percent) / 100);
}

std::vector<warning> judge(std::vector<compared_pair>& pairs, double threshold_percent) {
  std::vector<trial> trials;
  for (compared_pair& pair : pairs) {
    if (!has_time(pair.before) || !has_time(pair.after) || !pair.unjudged.empty()) continue;
    trials.push_back({&pair, figure_of(*pair.before, pair), figure_of(*pair.after, pair)});
  }
  if (trials.empty()) return {};

  const margins margin{trials.size()};
  const double gated_scale = floor_scale(trials, true);
  const double ungated_scale = floor_scale(trials, false);
  for (const trial& t : trials) {
    conclude(t, margin, t.gated() ? gated_scale : ungated_scale, threshold_percent);
  }
  const double scale = std::max(gated_scale, ungated_scale);
  if (scale <= noisy_multiple) return {};
  return {{"noise", format("the results vary about {:.0f} times as much as on a quiet machine, so "
                           "the intervals were widened",
                           scale)}};
}

}  // namespace bench::detail
