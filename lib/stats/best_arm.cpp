// test/stats/best_arm.cpp counts how often this picks a wrong arm.
#include "stats/best_arm.hpp"

#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// The winner may be slower than the best arm by more than the precision in 5% of searches. This
/// much of that goes to the bounds, and the rest allows for noise that is not normal.
constexpr double error_chance = 0.02;
/// An arm's variance is pooled with that of the others as if they gave this many degrees of
/// freedom. Until they do, only hopeless arms are beaten.
constexpr double pooled_weight = 4;

double square(double x) { return x * x; }

}  // namespace

void best_arm_search::observe(std::size_t arm, const std::vector<double>& values) {
  arm_state& state = arms_.at(arm);
  const std::size_t n = values.size();
  state.count = static_cast<double>(n);
  state.variance = 0;
  if (n == 0) return;
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  state.mean = trimmed_mean(sorted);
  if (n == 1) return;

  // This is Yuen's variance for a trimmed mean. Below five values nothing is Winsorised, so an
  // outlier widens the arm's bounds by more than it moves its mean.
  const std::size_t trimmed = n / 5;
  for (const double v : sorted) {
    state.variance += square(std::clamp(v, sorted[trimmed], sorted[n - 1 - trimmed]) - state.mean);
  }
  const auto kept = static_cast<double>(n - 2 * trimmed);
  state.variance *= state.count / (kept * (kept - 1));
}

bool best_arm_search::hopeless(const arm_state& arm) const {
  return arm.mean > given_.hopeless_factor * arms_[*leader_].mean + given_.hopeless_margin;
}

best_arm_search::shared_noise best_arm_search::pool_noise() const {
  std::vector<double> variances;
  double freedom = 0;
  for (const arm_state& arm : arms_) {
    // Slow arms are left out, since noise grows with the time.
    const bool out =
        arm.now == standing::removed || (arm.now == standing::beaten && &arm != &arms_[*leader_]);
    if (out || arm.count < 2 || hopeless(arm)) continue;
    variances.push_back(arm.variance);
    freedom += 0.6 * (arm.count - 1);  // Trimming keeps 60% of the values.
  }
  if (variances.empty()) return {0, 0};
  // The largest tenth are capped, so that one interruption does not keep every arm open.
  std::sort(variances.begin(), variances.end());
  const double cap = variances[variances.size() - 1 - variances.size() / 10];
  double sum = 0;
  for (const double v : variances) sum += std::min(v, cap);
  return {std::max(sum / static_cast<double>(variances.size()), square(given_.tick / 2)),
          std::max(freedom, 1.0)};
}

void best_arm_search::judge() {
  leader_.reset();
  double contenders = 0;
  for (std::size_t i = 0; i < arms_.size(); ++i) {
    const arm_state& arm = arms_[i];
    if (arm.now == standing::removed || arm.count == 0) continue;
    if (!leader_ || arm.mean < arms_[*leader_].mean) leader_ = i;
    contenders += arm.now != standing::beaten ? 1 : 0;
  }
  if (!leader_) return;

  const arm_state& leader = arms_[*leader_];
  const double precision = std::max(given_.precision_share * leader.mean, given_.precision_floor);
  const shared_noise noise = pool_noise();
  // A search goes wrong if the one best arm reads high, or if any of the contenders reads low
  // enough to lead. Each chance is also shared among the doublings of the arm's series.
  const auto quantile = [&](double count, double arms) {
    const double tail = error_chance / arms / (1 + std::log2(count));
    return student_quantile(1 - tail, std::max(noise.freedom, 1.0));
  };
  const double leader_quantile = quantile(leader.count, std::max(contenders, 2.0));
  const double arm_quantile = quantile(std::min(leader.count, 16.0), 4);
  for_tie_ = square(arm_quantile / precision) * noise.variance;
  const auto squared_error = [&](const arm_state& arm) {
    const double own = arm.count - 1;
    return (pooled_weight * noise.variance + own * arm.variance) / (pooled_weight + own) /
           arm.count;
  };

  for (arm_state& arm : arms_) {
    if (arm.now == standing::removed) continue;
    arm.now = &arm == &leader ? standing::tied : standing::open;
    if (&arm == &leader || arm.count == 0) continue;
    if (arm.count < 2 || leader.count < 2 || noise.freedom < pooled_weight) {
      if (hopeless(arm)) arm.now = standing::beaten;
      continue;
    }
    const double gap = arm.mean - leader.mean;
    const double radius = std::sqrt(square(arm_quantile) * squared_error(arm) +
                                    square(leader_quantile) * squared_error(leader));
    if (gap - radius > precision) {
      arm.now = standing::beaten;
    } else if (radius <= precision + std::min(gap, precision)) {
      // It cannot be quicker than the leader by more than the precision. An arm that is probably
      // beaten has gone on a little longer than that needs, so that few are called tied in vain.
      arm.now = standing::tied;
    }
  }
}

std::vector<std::size_t> best_arm_search::wanted() const {
  std::vector<std::size_t> arms;
  for (std::size_t i = 0; i < arms_.size(); ++i) {
    if (arms_[i].now == standing::open) arms.push_back(i);
  }
  if (!leader_) return arms;
  // Every arm is held against the leader, so it is observed more often, by Dunnett's square-root
  // rule. A leader that has one observation may owe its place to a fluke.
  const double open =
      std::max(static_cast<double>(arms.size()), arms_[*leader_].count < 2 ? 1.0 : 0.0);
  arms.insert(arms.end(), static_cast<std::size_t>(std::sqrt(open)), *leader_);
  return arms;
}

}  // namespace bench::detail
