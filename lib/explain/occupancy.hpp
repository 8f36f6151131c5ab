#pragma once

#include "platform/evidence.hpp"

namespace bench::detail {

inline constexpr int warp_size = 32;

/// How many of a kernel's blocks an SM can run at once, and what stops it from running more.
struct occupancy {
  enum class bound { slots, registers, shared_memory };

  int blocks = 0;
  double share = 0;  ///< of the SM's warps
  bound held_by = bound::slots;
};

occupancy occupancy_of(const launch_shape& shape, const sm_capacity& sm);

inline double volume(const std::array<int, 3>& extent) {
  return static_cast<double>(extent[0]) * extent[1] * extent[2];
}

}  // namespace bench::detail
