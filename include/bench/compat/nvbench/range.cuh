#pragma once

#include <nvbench/types.cuh>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <vector>

namespace nvbench {
namespace detail {

/// Drops the digits that a `T` cannot vouch for, so that an id says 0.3, not 0.30000000000000004.
template <class T>
double as_typed(double number) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%.*g", std::numeric_limits<T>::digits10, number);
  return std::strtod(text.data(), nullptr);
}

/// Floating-point steps are added up one by one, because their rounding decides whether nvbench has
/// a value that lies half a step past the end.
template <class T>
std::size_t range_length(T first, T last, T step) {
  if constexpr (std::is_floating_point_v<T>) {
    std::size_t count = 0;
    for (T reached = first; reached <= last + step / 2; reached += step) {
      ++count;
      if (reached + step == reached) break;
    }
    return count;
  } else {
    return first <= last ? static_cast<std::size_t>((last - first) / step) + 1 : 0;
  }
}

}  // namespace detail

/// From `first` up to and including `last`, or, for floating-point numbers, up to half a step past
/// it. Empty unless `step` is positive.
template <class T, class Out = std::conditional_t<std::is_floating_point_v<T>, float64_t, int64_t>>
std::vector<Out> range(T first, T last, T step = T{1}) {
  std::vector<Out> values;
  const std::size_t count = step > T{0} ? detail::range_length(first, last, step) : 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto exact = first + static_cast<T>(i) * step;
    if constexpr (std::is_floating_point_v<T>) {
      values.push_back(static_cast<Out>(detail::as_typed<T>(exact)));
    } else {
      values.push_back(static_cast<Out>(exact));
    }
  }
  return values;
}

}  // namespace nvbench
