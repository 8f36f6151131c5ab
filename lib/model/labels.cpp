#include "model/document.hpp"
#include "model/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <vector>

namespace bench::detail {
namespace {

/// Whether a value is among those that were put side by side in `list`.
bool is_listed(const std::string& value, const std::string& list) {
  return value != list && (", " + list + ", ").find(", " + value + ", ") != std::string::npos;
}

}  // namespace

std::string side_by_side(std::set<std::string> labels) {
  labels.erase("");
  std::vector<std::string> distinct;
  std::copy_if(labels.begin(), labels.end(), std::back_inserter(distinct), [&](const auto& one) {
    return std::none_of(labels.begin(), labels.end(),
                        [&](const auto& other) { return is_listed(one, other); });
  });
  return format("{}", fmt::join(distinct, ", "));
}

software_versions side_by_side(const software_versions& a, const software_versions& b) {
  const auto both = [](const auto& x, const auto& y) -> std::optional<std::string> {
    if (x && y) return side_by_side({*x, *y});
    return x ? x : y;
  };
  return {both(a.driver, b.driver), both(a.cuda_driver, b.cuda_driver),
          both(a.cuda_runtime, b.cuda_runtime)};
}

}  // namespace bench::detail
