#pragma once

#include <bench/result.hpp>

#include <ctime>
#include <string>
#include <string_view>

namespace bench::detail {

/// "3.010 µs": four significant digits, in ns, µs, ms or s.
std::string format_time(double ns);
/// "2.41 TB/s" for the unit "B/s": three significant digits and a decimal prefix.
std::string format_scaled(double amount, std::string_view unit);
/// "16.8 M": a count in full up to 9999, and beyond that with a decimal prefix.
std::string format_count(double count);
/// "12.5 mJ"
std::string format_energy(double joules);
/// "16.0 MiB"
std::string format_bytes(double bytes);
/// "0.9312 ratio": a whole number in full, any other to four significant digits.
std::string format_amount(double amount, std::string_view unit = {});
/// "±0.42%": half the interval over its estimate. Empty without an interval.
std::string format_margin(const interval& figure);
/// "2026-01-31T12:00:00Z"
std::string format_utc(std::time_t time);

/// A measured figure as files keep it: seven significant digits, or more if it is then whole.
double round_figure(double number);

}  // namespace bench::detail
