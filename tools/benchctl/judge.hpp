#pragma once

#include "benchctl/compare.hpp"

#include <cstddef>

namespace bench::detail {

/// Sets the ratio and the verdict of a pair with a time on both sides, one of `pair_count` such.
void judge(compared_pair& pair, std::size_t pair_count, double threshold_percent);

}  // namespace bench::detail
