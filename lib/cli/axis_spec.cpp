#include "cli/axis_spec.hpp"

#include "cli/numbers.hpp"
#include "io/text.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <utility>

namespace bench::detail {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool among(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view unwrap(std::string_view text, char open, char close) {
  const bool wrapped = text.size() >= 2 && text.front() == open && text.back() == close;
  return wrapped ? text.substr(1, text.size() - 2) : text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> items;
  const auto add = [&](std::string_view item) {
    if (trim(item).empty()) throw usage_error{"a value is missing"};
    items.emplace_back(unwrap(trim(item), '"', '"'));
  };
  std::size_t start = 0;
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (quoted) continue;
    if (among("<([{", text[i])) ++depth;
    if (among(">)]}", text[i]) && depth > 0) --depth;
    if (text[i] != separator || depth > 0) continue;
    add(text.substr(start, i - start));
    start = i + 1;
  }
  if (quoted || depth > 0) throw usage_error{"a bracket or quote is not closed"};
  add(text.substr(start));
  return items;
}

value_sequence listed(std::vector<value> values) {
  const auto shared = std::make_shared<std::vector<value>>(std::move(values));
  return {shared->size(), [shared](std::size_t i) { return (*shared)[i]; }};
}

value_sequence integer_range(std::int64_t first, std::int64_t last, std::int64_t step) {
  return {range_length(first, last, step),
          [=](std::size_t i) { return value{range_value(first, step, i)}; }};
}

value_sequence floating_range(double first, double last, double step) {
  if (step == 0) throw usage_error{"the stride is zero"};
  // The slack lets 0.1:0.3:0.1 reach its end.
  const double strides = std::floor(((last - first) / step) + 1e-9);
  if (strides < 0) {
    throw usage_error{format("a stride of {} never leads from {} to {}", step, first, last)};
  }
  const auto size = range_length(0, static_cast<std::int64_t>(std::min(strides, 1e18)), 1);

  // Rounding to 15 digits of the larger end gives 0.3 rather than 0.30000000000000004.
  const double scale = std::max({std::abs(first), std::abs(last), 1e-280});
  const int decimals = std::max(0, 14 - static_cast<int>(std::floor(std::log10(scale))));
  return {size, [=](std::size_t i) {
            const double exact = std::clamp(first + (static_cast<double>(i) * step),
                                            std::min(first, last), std::max(first, last));
            return value{i == 0 ? first : parse_floating(format("{:.{}f}", exact, decimals))};
          }};
}

value_sequence numbers(std::string_view text, bool whole) {
  const auto items = split_list(text);
  if (items.size() > 1 || items.front().find(':') == std::string::npos) {
    return listed(mapped(items, [&](const std::string& item) {
      return whole ? value{parse_integer(item)} : value{parse_floating(item)};
    }));
  }
  auto ends = split(items.front(), ':');
  if (ends.size() == 2) ends.emplace_back("1");
  if (ends.size() != 3) throw usage_error{"a range is [first:last] or [first:last:stride]"};
  if (whole) {
    return integer_range(parse_integer(ends[0]), parse_integer(ends[1]), parse_integer(ends[2]));
  }
  return floating_range(parse_floating(ends[0]), parse_floating(ends[1]), parse_floating(ends[2]));
}

value_sequence powers(const value_sequence& exponents) {
  std::vector<value> values;
  for (std::size_t i = 0; i < exponents.size; ++i) {
    values.emplace_back(power_of_two(exponents.at(i).integer()));
  }
  return listed(std::move(values));
}

/// The axis's own spelling of a value. Where the blanks go in a type's name is anyone's guess.
std::optional<value> own_value(const axis_definition& axis, const value& given) {
  const auto squeezed = [](std::string text) {
    text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
    return text;
  };
  auto found = std::find(axis.values.begin(), axis.values.end(), given);
  if (found == axis.values.end() && axis.fixed) {
    found = std::find_if(axis.values.begin(), axis.values.end(), [&](const value& v) {
      return squeezed(v.text()) == squeezed(given.text());
    });
  }
  return found == axis.values.end() ? std::nullopt : std::optional{*found};
}

/// A value that was registered as the float 0.1f is 0.10000000149011612, and people type 0.1.
value_sequence with_own_floats(const axis_definition& axis, const value_sequence& given) {
  std::map<double, double> own_by_typed;
  for (const value& v : axis.values) {
    const double own = v.floating();
    if (std::abs(own) > std::numeric_limits<float>::max()) continue;
    const auto narrow = static_cast<float>(own);
    if (narrow == own) own_by_typed.emplace(parse_floating(format("{}", narrow)), own);
  }
  for (const value& v : axis.values) own_by_typed.erase(v.floating());
  const auto shared = std::make_shared<decltype(own_by_typed)>(std::move(own_by_typed));
  return {given.size, [shared, at = given.at](std::size_t i) {
            const value typed = at(i);
            const auto own = shared->find(typed.floating());
            return own == shared->end() ? typed : value{own->second};
          }};
}

value_sequence texts(const std::string& text, const axis_definition& axis) {
  // One of the axis's own values needs no quoting, whatever it holds.
  if (auto own = own_value(axis, text)) return listed({std::move(*own)});
  const auto items = split_list(text);
  return listed({items.begin(), items.end()});
}

value_sequence chosen_from(const axis_definition& axis, const value_sequence& given) {
  std::vector<value> values;
  for (std::size_t i = 0; i < given.size; ++i) {
    auto own = own_value(axis, given.at(i));
    if (!own) {
      throw usage_error{
          unknown_name("value", given.at(i).text(), mapped(axis.values, &value::text))};
    }
    values.push_back(std::move(*own));
  }
  return listed(std::move(values));
}

}  // namespace

std::vector<std::string> split_list(std::string_view text) {
  return split(unwrap(trim(text), '[', ']'), ',');
}

axis_spec parse_axis_spec(std::string_view text) {
  const auto equals = text.find('=');
  std::string_view name = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty()) throw usage_error{"expected NAME=VALUES"};

  axis_spec spec;
  if (const auto open = name.rfind('['); open != std::string_view::npos) {
    // Any other bracket is taken as part of the name, like the unit in "size[MiB]".
    spec.pow2 = trim(unwrap(name.substr(open), '[', ']')) == "pow2";
    if (spec.pow2) name = trim(name.substr(0, open));
  }
  spec.text = text;
  spec.name = name;
  spec.values = trim(text.substr(equals + 1));
  return spec;
}

value_sequence values_for(const axis_spec& spec, const axis_definition& axis) {
  const value::kind kind = axis.kind();
  value_sequence given;
  if (kind == value::kind::text) {
    if (spec.pow2) throw usage_error{"[pow2] needs an axis of numbers"};
    given = texts(spec.values, axis);
  } else if (spec.pow2) {
    given = powers(numbers(spec.values, true));
  } else {
    given = numbers(spec.values, kind == value::kind::integer);
    if (kind == value::kind::floating) given = with_own_floats(axis, given);
  }
  return axis.fixed ? chosen_from(axis, given) : given;
}

}  // namespace bench::detail
