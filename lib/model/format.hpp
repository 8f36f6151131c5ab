#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

namespace bench::detail {

/// The only function that instantiates fmt's formatting engine, which is slow to compile.
std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// Use this in place of `fmt::format`. It is an object rather than a function so that an argument
/// such as `fmt::join` does not bring fmt's own overload in through argument-dependent lookup.
inline constexpr auto format = [](fmt::string_view pattern, const auto&... arguments) {
  return format_erased(pattern, fmt::make_format_args(arguments...));
};

template <class Range>
std::string joined(const Range& items, fmt::string_view separator = ", ") {
  return format("{}", fmt::join(items, separator));
}

}  // namespace bench::detail
