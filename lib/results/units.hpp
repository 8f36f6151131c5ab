#pragma once

#include <string>
#include <string_view>

namespace bench::detail {

/// "3.010 µs": four significant digits, in ns, µs, ms or s.
std::string format_time(double ns);
/// "2.41 TB/s" for the unit "B/s": three significant digits and a decimal prefix.
std::string format_scaled(double amount, std::string_view unit);
/// "16.0 MiB"
std::string format_bytes(double bytes);

}  // namespace bench::detail
