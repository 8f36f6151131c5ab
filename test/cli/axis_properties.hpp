#pragma once

#include "cli/axis_spec.hpp"

#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>

/// Whatever the text, it is refused as bad usage, or yields sound values that read back from their
/// own spelling. Says how many kinds of axis accepted it; throws anything else on a violation.
inline int check_axis_properties(std::string_view text) {
  using namespace bench::detail;
  using kind = bench::value::kind;
  const auto require = [](bool holds) {
    if (!holds) throw std::logic_error{"an axis property does not hold"};
  };
  int accepted = 0;
  for (const axis_definition& axis :
       {axis_definition{"n", {1}}, axis_definition{"n", {0.5}}, axis_definition{"n", {"a"}},
        axis_definition{"n", {"a", "b<c, d>"}, true}, axis_definition{"n", {1, 2, 4}, true}}) {
    value_sequence values;
    try {
      values = values_for(parse_axis_spec(text), axis);
    } catch (const bench::usage_error&) {
      continue;
    }
    ++accepted;
    require(values.size >= 1 && values.size <= max_cases);
    for (const std::size_t i : {std::size_t{0}, values.size / 2, values.size - 1}) {
      const bench::value v = values.at(i);
      require((v.type() == kind::text) == (axis.kind() == kind::text));
      require(axis.kind() != kind::integer || v.type() == kind::integer);
      require(std::isfinite(v.floating()));
      if (v.type() == kind::text) continue;
      require(values_for(parse_axis_spec("n=" + v.text()), axis).at(0) == v);
    }
  }
  return accepted;
}
