#pragma once

#include <bench/error.hpp>
#include <nvbench/types.cuh>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace nvbench {

/// Integers, floating-point numbers and text, by name and in the order given. A getter throws
/// unless the name holds its type.
class named_values {
 public:
  using value_type = std::variant<int64_t, float64_t, std::string>;
  enum class type { int64, float64, string };

  named_values() = default;
  named_values(std::initializer_list<std::pair<const std::string, value_type>> values) {
    for (const auto& [name, v] : values) set_value(name, v);
  }

  void set_value(const std::string& name, value_type v) {
    for (entry& e : values_) {
      if (e.first != name) continue;
      e.second = std::move(v);
      return;
    }
    values_.emplace_back(name, std::move(v));
  }
  void set_int64(const std::string& name, int64_t v) { set_value(name, v); }
  void set_float64(const std::string& name, float64_t v) { set_value(name, v); }
  void set_string(const std::string& name, std::string v) { set_value(name, std::move(v)); }
  void remove_value(const std::string& name) {
    values_.remove_if([&](const entry& e) { return e.first == name; });
  }

  [[nodiscard]] bool has_value(const std::string& name) const {
    return find(name) != values_.end();
  }
  [[nodiscard]] std::size_t get_size() const { return values_.size(); }
  [[nodiscard]] std::vector<std::string> get_names() const {
    std::vector<std::string> names;
    names.reserve(values_.size());
    for (const entry& e : values_) names.push_back(e.first);
    return names;
  }

  [[nodiscard]] const value_type& get_value(const std::string& name) const {
    const auto found = find(name);
    if (found == values_.end()) {
      throw ::bench::error{"there is no value named '" + name + "'" + whereabouts_};
    }
    return found->second;
  }
  [[nodiscard]] type get_type(const std::string& name) const {
    return static_cast<type>(get_value(name).index());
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
  friend class summary;
  using entry = std::pair<std::string, value_type>;

  [[nodiscard]] std::list<entry>::const_iterator find(const std::string& name) const {
    return std::find_if(values_.begin(), values_.end(),
                        [&](const entry& e) { return e.first == name; });
  }

  template <class T>
  const T& get(const std::string& name, const char* wanted) const {
    if (const T* held = std::get_if<T>(&get_value(name))) return *held;
    throw ::bench::error{"'" + name + "' is not " + wanted + whereabouts_};
  }

  std::list<entry> values_;  ///< callers keep references to them
  std::string whereabouts_;  ///< ends the message of an error
};

}  // namespace nvbench
