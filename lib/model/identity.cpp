#include "model/identity.hpp"

#include "model/containers.hpp"

namespace bench::detail {

std::vector<axis_value> case_axes(const result& r) {
  std::vector<axis_value> axes = r.axes;
  remove_where(axes, [](const axis_value& axis) { return axis.name == variant_axis; });
  return axes;
}

std::optional<std::string> variant_of(const result& r) {
  if (r.axes.empty() || r.axes.back().name != variant_axis) return std::nullopt;
  return r.axes.back().value.text();
}

std::string case_name(std::string_view benchmark, const std::vector<axis_value>& axes) {
  std::string name{benchmark};
  for (const auto& axis : axes) name += '/' + axis.name + '=' + axis.value.text();
  return name;
}

std::string result_id(const result& r) {
  std::string id = case_name(r.benchmark, r.axes) + '/' + r.backend;
  if (const int device = r.device.value_or(0); device != 0) {
    id += "/device=" + std::to_string(device);
  }
  return id;
}

std::string baseline_id(const result& r) {
  result baseline{{}, r.benchmark, case_axes(r), r.backend, r.device};
  baseline.axes.push_back({std::string{variant_axis}, r.speedup.value().baseline});
  return result_id(baseline);
}

}  // namespace bench::detail
