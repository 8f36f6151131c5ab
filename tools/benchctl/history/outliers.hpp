#pragma once

#include <cstddef>
#include <vector>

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

}  // namespace bench::detail
