#pragma once

#include <cstdint>
#include <string_view>

// Numbers as people type them: 1000, 1e6, 0x400, 1.5k, 64Mi. Both functions throw `usage_error`,
// quoting the text.

namespace bench::detail {

/// Exact: a fraction or an overflow is an error, however far from the point it shows.
std::int64_t parse_integer(std::string_view text);
/// Always finite.
double parse_floating(std::string_view text);

}  // namespace bench::detail
