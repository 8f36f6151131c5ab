#pragma once

#include <bench/error.hpp>
#include <nvbench/types.cuh>

#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace nvbench {

/// Integers, floating-point numbers and text, by name. A getter throws unless the name holds its
/// type.
class named_values {
 public:
  using value_type = std::variant<int64_t, float64_t, std::string>;

  named_values() = default;
  named_values(std::initializer_list<std::pair<const std::string, value_type>> values)
      : values_{values} {}

  void set_value(const std::string& name, value_type v) { values_[name] = std::move(v); }
  void set_int64(const std::string& name, int64_t v) { set_value(name, v); }
  void set_float64(const std::string& name, float64_t v) { set_value(name, v); }
  void set_string(const std::string& name, std::string v) { set_value(name, std::move(v)); }
  void remove_value(const std::string& name) { values_.erase(name); }

  [[nodiscard]] bool has_value(const std::string& name) const { return values_.count(name) != 0; }
  [[nodiscard]] std::vector<std::string> get_names() const {
    std::vector<std::string> names;
    names.reserve(values_.size());
    for (const auto& entry : values_) names.push_back(entry.first);
    return names;
  }

  [[nodiscard]] const value_type& get_value(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw ::bench::error{"there is no value named '" + name + "'"};
    return found->second;
  }
  [[nodiscard]] int64_t get_int64(const std::string& name) const {
    return get<int64_t>(name, "an int64");
  }
  [[nodiscard]] float64_t get_float64(const std::string& name) const {
    return get<float64_t>(name, "a float64");
  }
  [[nodiscard]] const std::string& get_string(const std::string& name) const {
    return get<std::string>(name, "a string");
  }

 private:
  template <class T>
  const T& get(const std::string& name, const char* wanted) const {
    if (const T* held = std::get_if<T>(&get_value(name))) return *held;
    throw ::bench::error{"'" + name + "' is not " + wanted};
  }

  std::map<std::string, value_type> values_;
};

}  // namespace nvbench
