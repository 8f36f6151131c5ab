#pragma once

#include <bench/result.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

/// The axis under which a variant's name is reported.
inline constexpr std::string_view variant_axis = "variant";

/// A result's axes without its variant, which are those of its case.
std::vector<axis_value> case_axes(const result& r);

/// None if the result is not one of several variants.
std::optional<std::string> variant_of(const result& r);

/// "scale/n=1024"
std::string case_name(std::string_view benchmark, const std::vector<axis_value>& axes);

/// "scale/n=1024/cold", followed by "/device=N" on any device but the first.
std::string result_id(const result& r);
/// The id of the variant that a result's speed-up refers to.
std::string baseline_id(const result& r);

}  // namespace bench::detail
