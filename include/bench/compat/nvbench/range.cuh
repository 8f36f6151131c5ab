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

}  // namespace detail

/// From `first` up to and including `last`. Empty unless `step` is positive.
template <class T, class Out = std::conditional_t<std::is_floating_point_v<T>, float64_t, int64_t>>
std::vector<Out> range(T first, T last, T step = T{1}) {
  std::vector<Out> values;
  if (!(step > T{0} && first <= last)) return values;
  // Rounding can leave a floating-point quotient just short of the whole number that was meant.
  const T slack = std::is_floating_point_v<T> ? static_cast<T>(1e-4) : T{0};
  const auto steps = static_cast<std::size_t>((last - first) / step + slack);
  for (std::size_t i = 0; i <= steps; ++i) {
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
