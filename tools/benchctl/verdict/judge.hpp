#pragma once

#include "benchctl/verdict/comparison.hpp"

#include <vector>

namespace bench::detail {

/// Judges every pair that has a time on both sides. Returns a warning if the results as a whole are
/// much noisier than their noise floors.
std::vector<warning> judge(std::vector<compared_pair>& pairs, double threshold_percent);

/// The logarithm of the ratio from which an unclear change counts as large.
double large_change(double threshold_percent);

}  // namespace bench::detail
