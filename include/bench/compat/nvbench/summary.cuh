#pragma once

#include <bench/state.hpp>
#include <nvbench/named_values.cuh>

#include <map>
#include <string>
#include <utility>
#include <variant>

namespace nvbench {

/// A figure of the benchmark's own. Its "name", "value" and "hint" become a libbench metric.
///
/// It cannot be read: code that reads summaries is after the measured time, which a benchmark
/// function is not told, and should fail to compile rather than be given something else.
class summary : named_values {
 public:
  explicit summary(std::string tag) : tag_{std::move(tag)} {}

  using named_values::remove_value;
  using named_values::set_float64;
  using named_values::set_int64;
  using named_values::set_string;
  using named_values::set_value;

  [[nodiscard]] const std::string& get_tag() const { return tag_; }

 private:
  friend class state;

  void report(::bench::state& to) const {
    if (has_value("hide") || !has_value("value")) return;
    const value_type& held = get_value("value");
    if (std::holds_alternative<std::string>(held)) return;
    const auto* whole = std::get_if<int64_t>(&held);
    const double amount = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(held);

    static const std::map<std::string, const char*> units{{"duration", "s"},   {"bytes", "B"},
                                                          {"item_rate", "/s"}, {"byte_rate", "B/s"},
                                                          {"frequency", "Hz"}, {"percentage", "%"}};
    const std::string hint = has_value("hint") ? get_string("hint") : "";
    const auto unit = units.find(hint);
    to.metric(has_value("name") ? get_string("name") : tag_,
              hint == "percentage" ? 100 * amount : amount,
              unit == units.end() ? "" : unit->second);
  }

  std::string tag_;
};

}  // namespace nvbench
