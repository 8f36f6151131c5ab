#pragma once

#include <cstddef>
#include <vector>

// The two steps of fitting a series: odd runs are screened out, and lines are fitted to the rest.

namespace bench::detail {

/// A series with its odd runs marked and its noise estimated. Each vector has an entry for every
/// value.
struct screened_series {
  std::vector<double> values;      ///< limited to a band around the running median
  std::vector<double> noise;       ///< the standard deviation from run to run, near each value
  std::vector<bool> odd;           ///< too far from its neighbours to be used
  std::size_t shortest_level = 0;  ///< fewer runs than this could be odd ones by chance
};

/// A Hampel filter, for the logarithms of at least five times. A running median follows steps and
/// drifts exactly, so only brief excursions are marked.
screened_series screen_outliers(const std::vector<double>& values);

struct weighted_point {
  double x = 0;
  double y = 0;
  double weight = 1;  ///< the inverse of the variance of `y`
};

/// A straight line through the points from `begin` to before `end`.
struct segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double intercept = 0;
  double slope = 0;     ///< exactly zero for a level
  bool joined = false;  ///< it starts where the line before it ends, without a jump
  double error = 0;     ///< the standard error of the line's ends

  [[nodiscard]] double at(double x) const { return intercept + (slope * x); }
};

/// Divides points, in increasing order of `x`, into levels and slopes. This is optimal
/// partitioning (Jackson et al., 2005): least squares with a penalty for each segment. The penalty
/// is scaled to the variance and autocorrelation of the residuals, and is far higher for a level of
/// fewer than `shortest` points.
std::vector<segment> fit_segments(const std::vector<weighted_point>& points, std::size_t shortest);

}  // namespace bench::detail
