#pragma once

#include "plan/plan.hpp"
#include "plan/registry.hpp"

#include <string>
#include <string_view>
#include <vector>

// Everything here throws `usage_error`.

namespace bench::detail {

/// The argument of `--axis`. What its values mean depends on the axis that it is applied to.
struct axis_spec {
  std::string text;  ///< as given
  std::string name;
  bool pow2 = false;
  std::string values;
};

axis_spec parse_axis_spec(std::string_view text);

/// Never empty, and of the axis's kind.
value_sequence values_for(const axis_spec& spec, const axis_definition& axis);

/// The trimmed items of "a,b" or "[a, b]". A comma inside brackets or quotes separates nothing.
std::vector<std::string> split_list(std::string_view text);

}  // namespace bench::detail
