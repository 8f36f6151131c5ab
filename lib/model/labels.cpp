#include "model/containers.hpp"
#include "model/document.hpp"
#include "model/format.hpp"

namespace bench::detail {
namespace {

/// Whether a value is among those that were put side by side in `list`.
bool is_listed(const std::string& value, const std::string& list) {
  return value != list && (", " + list + ", ").find(", " + value + ", ") != std::string::npos;
}

}  // namespace

std::string side_by_side(std::set<std::string> labels) {
  labels.erase("");
  std::vector<std::string> distinct{labels.begin(), labels.end()};
  for (const std::string& list : labels) {
    remove_where(distinct, [&](const std::string& one) { return is_listed(one, list); });
  }
  return joined(distinct);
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
