#include "io/fields.hpp"
#include "io/json.hpp"
#include "io/json_out.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"

#include <array>
#include <chrono>
#include <cmath>
#include <type_traits>

namespace bench::detail {
namespace {

class encoder {
 public:
  explicit encoder(field_rule rule = field_rule::usual) : rule_{rule} {}

  json_out operator()(double number) const {
    return rule_ == field_rule::exact ? exact_number(number) : rounded_number(number);
  }
  json_out operator()(const std::string& text) const { return text; }
  json_out operator()(const std::array<int, 3>& extent) const { return extent; }
  json_out operator()(const std::map<std::string, std::string>& tags) const { return tags; }
  json_out operator()(const std::vector<axis_value>& axes) const { return axes_json(axes); }

  json_out operator()(const std::map<std::string, double>& figures) const {
    auto object = json_out::object();
    for (const auto& [name, figure] : figures) object[name] = (*this)(figure);
    return object;
  }

  template <class Period>
  json_out operator()(std::chrono::duration<double, Period> time) const {
    return (*this)(time.count());
  }

  template <class T>
  json_out operator()(const std::optional<T>& maybe) const {
    return maybe ? (*this)(*maybe) : json_out{};
  }

  template <class T>
  json_out operator()(const std::vector<T>& list) const {
    return mapped(list, *this);
  }

  template <class T>
  json_out operator()(const T& source) const {
    if constexpr (std::is_integral_v<T>) {
      return source;
    } else if constexpr (std::is_enum_v<T>) {
      return std::string{name_of(source)};
    } else {
      // The object's keys are const, so growing it would copy every value so far.
      json_out::object_t object;
      object.reserve(widest_object);
      each_field<T>([&](const char* key, auto member, field_rule rule = {}) {
        object.emplace_back(key, encoder{rule}(source.*member));
      });
      return object;
    }
  }

 private:
  static constexpr std::size_t widest_object = 48;
  field_rule rule_;
};

}  // namespace

std::string dump(const json_out& value) {
  return value.dump(-1, ' ', false, json_out::error_handler_t::replace);
}

std::string file_text(const json_out& value) {
  return value.dump(1, ' ', false, json_out::error_handler_t::replace) + '\n';
}

json_out exact_number(double number) {
  if (!std::isfinite(number)) return nullptr;
  if (std::abs(number) < 0x1p53 && number == std::trunc(number)) {
    return static_cast<std::int64_t>(number);
  }
  return number;
}

json_out rounded_number(std::optional<double> number) {
  return number ? exact_number(round_figure(*number)) : json_out{};
}

json_out axis_json(const value& v) {
  if (v.type() == value::kind::integer) return v.integer();
  if (v.type() == value::kind::text || !std::isfinite(v.floating())) return v.text();
  return exact_number(v.floating());
}

json_out axes_json(const std::vector<axis_value>& axes) {
  auto object = json_out::object();
  for (const auto& axis : axes) object[axis.name] = axis_json(axis.value);
  return object;
}

json_out interval_json(const interval& figure) { return encoder{}(figure); }

std::string to_line(const result& r, const std::vector<device_info>& devices) {
  auto object = encoder{}(r);
  const rates derived = rates_of(r, devices);
  object["rates"] = {{"items_per_s", rounded_number(derived.items_per_s)},
                     {"bytes_per_s", rounded_number(derived.bytes_per_s)},
                     {"flops_per_s", rounded_number(derived.flops_per_s)},
                     {"peak_bandwidth_percent", rounded_number(derived.peak_bandwidth_percent)},
                     {"flops_per_byte", rounded_number(derived.flops_per_byte)}};
  return dump(object);
}

std::string to_line(const std::vector<device_info>& devices) { return dump(encoder{}(devices)); }
std::string to_line(const software_versions& versions) { return dump(encoder{}(versions)); }
std::string to_line(const std::vector<axis_value>& axes) { return dump(axes_json(axes)); }
std::string json_string(const std::string& text) { return dump(text); }
std::string json_number(double number) { return dump(number); }

std::string header_members(const document& doc) {
  return format("\"format\": \"{}\", \"format_version\": {},\n\"run\": {},\n\"devices\": {}",
                format_name, format_version, dump(encoder{}(doc.run)), to_line(doc.devices));
}

std::string render_json(const document& doc) {
  std::string text = '{' + header_members(doc) + ",\n\"results\": [";
  for (const auto& r : doc.results) {
    text += &r == doc.results.data() ? "\n" : ",\n";
    text += to_line(r, doc.devices);
  }
  text += "\n]}\n";
  return text;
}

}  // namespace bench::detail
