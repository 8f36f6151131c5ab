#pragma once

#include <bench/result.hpp>

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <vector>

// For the few files that write JSON: this header is slow to compile.

namespace bench::detail {

using json_out = nlohmann::ordered_json;

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const json_out& value);
/// The same, indented and ending in a line break.
std::string file_text(const json_out& value);

/// A whole number has no fraction; one that is not finite is null.
json_out exact_number(double number);
/// The same, after `round_figure`.
json_out rounded_number(std::optional<double> number);

json_out axis_json(const value& v);
json_out axes_json(const std::vector<axis_value>& axes);
json_out interval_json(const interval& figure);

}  // namespace bench::detail
