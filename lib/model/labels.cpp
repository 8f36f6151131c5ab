#include "model/labels.hpp"

#include "model/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace bench::detail {

std::string side_by_side(const std::string& a, const std::string& b) {
  if (a.empty() || a == b) return b;
  if (b.empty()) return a;
  constexpr std::string_view separator = ", ";
  std::set<std::string_view> values;
  for (std::string_view rest : {std::string_view{a}, std::string_view{b}}) {
    while (!rest.empty()) {
      const std::string_view first = rest.substr(0, rest.find(separator));
      values.insert(first);
      rest.remove_prefix(std::min(rest.size(), first.size() + separator.size()));
    }
  }
  return format("{}", fmt::join(values, separator));
}

software_versions side_by_side(const software_versions& a, const software_versions& b) {
  const auto both = [](const auto& x, const auto& y) -> std::optional<std::string> {
    if (x && y) return side_by_side(*x, *y);
    return x ? x : y;
  };
  return {both(a.driver, b.driver), both(a.cuda_driver, b.cuda_driver),
          both(a.cuda_runtime, b.cuda_runtime)};
}

}  // namespace bench::detail
