#include "model/units.hpp"

#include "model/format.hpp"

#include <cmath>
#include <initializer_list>
#include <iomanip>
#include <sstream>

namespace bench::detail {
namespace {

/// Divides by `step` until the number, once rounded to `digits`, is below 1000.
std::string scaled(double number, int digits, double step,
                   std::initializer_list<std::string_view> prefixes, std::string_view unit) {
  const double rounds_up = 1 - (0.5 * std::pow(10, -digits));
  const auto* prefix = prefixes.begin();
  for (; std::abs(number) >= 1000 * rounds_up && prefix + 1 != prefixes.end(); ++prefix) {
    number /= step;
  }
  int decimals = digits - 1;
  while (decimals > 0 && std::abs(number) >= std::pow(10, digits - decimals) * rounds_up) {
    --decimals;
  }
  return format("{:.{}f} {}{}", number, decimals, *prefix, unit);
}

bool is_whole(double number) { return std::abs(number) < 1e15 && number == std::trunc(number); }

}  // namespace

std::string format_time(double ns) { return scaled(ns, 4, 1000, {"n", "µ", "m", ""}, "s"); }

std::string format_scaled(double amount, std::string_view unit) {
  return scaled(amount, 3, 1000, {"", "k", "M", "G", "T", "P", "E"}, unit);
}

std::string format_count(double count) {
  return std::abs(count) < 1e4 ? format_amount(count) : format_scaled(count, "");
}

std::string format_energy(double joules) {
  return scaled(joules * 1e9, 3, 1000, {"n", "µ", "m", "", "k"}, "J");
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) return format("{:.0f} B", bytes);
  return scaled(bytes, 3, 1024, {"", "Ki", "Mi", "Gi", "Ti"}, "B");
}

std::string format_amount(double amount, std::string_view unit) {
  if (!std::isfinite(amount)) return "n/a";
  if (std::abs(amount) >= 1000) amount = std::round(amount);
  const auto text = is_whole(amount) ? format("{}", amount) : format("{:.4g}", amount);
  return format("{}{}{}", text, unit.empty() || unit == "%" ? "" : " ", unit);
}

std::string format_margin(const interval& figure) {
  if (!figure.ci_low || !figure.ci_high) return {};
  const double percent = 50 * (*figure.ci_high - *figure.ci_low) / figure.estimate;
  return format("±{:.{}f}%", percent, percent < 10 ? 2 : 0);
}

std::string format_utc(std::time_t time) {
  std::tm parts{};
  return (std::ostringstream{} << std::put_time(::gmtime_r(&time, &parts), "%FT%TZ")).str();
}

double round_figure(double number) {
  const double size = std::abs(number);
  if (size >= 1e6) return std::round(number);
  if (!(size > 1e-15)) return number;  // below this the scale would not be exact
  double scale = 10;
  while (size * scale < 1e6) scale *= 10;
  return std::round(number * scale) / scale;
}

}  // namespace bench::detail
