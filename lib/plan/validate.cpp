#include "io/text.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "model/peaks.hpp"
#include "model/settings_table.hpp"
#include "plan/registry.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace bench::detail {
namespace {

using mistakes = std::vector<std::string>;

/// A setting as a number, if it is one. A negative count that wrapped reads as it was written.
template <class T>
std::optional<double> amount_of(const T& member) {
  if constexpr (std::is_same_v<T, std::size_t>) return static_cast<long long>(member);
  if constexpr (std::is_same_v<T, double>) return member;
  if constexpr (std::is_convertible_v<T, seconds>) return member.count();
  return std::nullopt;
}

template <class T>
std::optional<double> amount_of(const std::optional<T>& member) {
  return member ? amount_of(*member) : std::nullopt;
}

void check_peaks(const settings& config, mistakes& found) {
  const std::vector<std::string> names = peak_names();
  for (const auto& [name, rate] : config.peaks) {
    if (!contains(names, name)) {
      found.push_back(unknown_name("peak", name, names));
    } else if (!std::isfinite(rate) || rate <= 0) {
      found.push_back(format("the peak '{}' must be a positive number, not {}", name, rate));
    }
  }
}

void check_settings(const settings& config, mistakes& found) {
  check_peaks(config, found);
  each_setting([&](auto member, const setting& s) {
    const auto amount = amount_of(config.*member);
    if (!amount || s.allowed == setting::any) return;
    const bool may_be_zero = s.allowed == setting::not_negative;
    if (std::isfinite(*amount) && (may_be_zero ? *amount >= 0 : *amount > 0)) return;
    found.push_back(format("{} must be {}a positive number, not {}", s.name,
                           may_be_zero ? "zero or " : "", *amount));
  });
}

void check_axis(const axis_definition& axis, mistakes& found) {
  const auto report = [&](std::string_view what) {
    found.push_back(format("axis '{}' {}", axis.name, what));
  };
  const auto any = [&](auto is) { return std::any_of(axis.values.begin(), axis.values.end(), is); };
  const auto is_text = [](const value& v) { return v.type() == value::kind::text; };

  if (axis.name.empty()) report("has no name");
  if (axis.name == variant_axis) report("takes the name that is reserved for s.variant");
  if (axis.values.empty()) report("has no values");
  if (any(is_text) && any([&](const value& v) { return !is_text(v); })) {
    report("mixes text and numbers");
  }
  if (any([](const value& v) { return !std::isfinite(v.floating()); })) {
    report("has a value that is not finite");
  }
}

/// A zipped axis may repeat a value, so long as no whole row repeats.
void check_dimension(const definition& d, const std::vector<std::size_t>& axes, mistakes& found) {
  const auto& first = d.axes[axes.front()];
  for (const std::size_t i : axes) {
    if (d.axes[i].values.size() == first.values.size()) continue;
    found.push_back(format("zipped axes differ in length: '{}' has {} values and '{}' has {}",
                           first.name, first.values.size(), d.axes[i].name,
                           d.axes[i].values.size()));
    return;
  }
  std::unordered_set<std::string> rows;
  for (std::size_t row = 0; row < first.values.size(); ++row) {
    const auto in_row = [&](auto i) { return axis_value{d.axes[i].name, d.axes[i].values[row]}; };
    const auto [text, fresh] = rows.insert(case_name({}, mapped(axes, in_row)));
    if (fresh) continue;
    found.push_back(format("{} is listed twice", text->substr(1)));
    return;
  }
}

mistakes mistakes_of(const definition& d) {
  mistakes found = d.mistakes;
  if (d.name.empty()) found.emplace_back("the name is empty");
  if (!d.function) found.emplace_back("there is no function");
  check_settings(d.settings, found);
  for (std::size_t i = 0; i < d.axes.size(); ++i) {
    check_axis(d.axes[i], found);
    if (d.find_axis(d.axes[i].name) != i) {
      found.push_back(format("axis '{}' is declared twice", d.axes[i].name));
    }
  }
  for (const auto& zip : d.zips) {
    for (const auto& axis : zip) {
      if (!d.find_axis(axis)) found.push_back("zip: " + unknown_name("axis", axis, d.axis_names()));
    }
  }
  for (const auto& axes : d.dimensions()) check_dimension(d, axes, found);
  return found;
}

void throw_if_any(const mistakes& found) {
  if (!found.empty()) throw usage_error{joined(found, "\n")};
}

}  // namespace

void validate(const settings& config) {
  mistakes found;
  check_settings(config, found);
  throw_if_any(found);
}

void validate(const registry& registered) {
  mistakes found = registered.mistakes;
  std::unordered_set<std::string_view> names;
  for (const auto& d : registered.benchmarks) {
    mistakes own = mistakes_of(d);
    if (!names.insert(d.name).second) {
      own.emplace_back("the name is registered twice; give one of them another with .name()");
    }
    for (const auto& m : own) found.push_back(format("benchmark '{}': {}", d.name, m));
  }
  throw_if_any(found);
  if (registered.benchmarks.empty()) {
    // Not a usage error: nothing was measured.
    throw error{
        "no benchmarks are registered. If they are in a static library, the linker has dropped "
        "them, because nothing refers to them: link their object files (a CMake OBJECT library), "
        "or put the archive between -Wl,--whole-archive and -Wl,--no-whole-archive"};
  }
}

}  // namespace bench::detail
