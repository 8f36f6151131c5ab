#include "cli/numbers.hpp"

#include "model/format.hpp"

#include <bench/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace bench::detail {
namespace {

constexpr std::string_view not_a_number = "is not a number";
constexpr std::string_view not_whole = "is not a whole number";
constexpr std::string_view overflows = "overflows a 64-bit integer";

[[noreturn]] void reject(std::string_view text, std::string_view why) {
  throw usage_error{format("'{}' {}", text, why)};
}

struct suffix {
  std::string_view text;
  int tens;
  int twos;
};

constexpr std::array<suffix, 10> suffixes{{{"", 0, 0},
                                           {"k", 3, 0},
                                           {"K", 3, 0},
                                           {"M", 6, 0},
                                           {"G", 9, 0},
                                           {"T", 12, 0},
                                           {"Ki", 0, 10},
                                           {"Mi", 0, 20},
                                           {"Gi", 0, 30},
                                           {"Ti", 0, 40}}};

/// digits × 10^tens × 2^twos
struct numeral {
  bool negative = false;
  std::string digits;
  int base = 10;
  std::int64_t tens = 0;
  std::int64_t twos = 0;
};

bool take(std::string_view& rest, std::string_view any_of) {
  if (rest.empty() || any_of.find(rest.front()) == std::string_view::npos) return false;
  rest.remove_prefix(1);
  return true;
}

bool take_minus(std::string_view& rest) { return !take(rest, "+") && take(rest, "-"); }

std::string_view take_digits(std::string_view& rest, std::string_view digits = "0123456789") {
  const auto taken = rest.substr(0, rest.find_first_not_of(digits));
  rest.remove_prefix(taken.size());
  return taken;
}

numeral scan(std::string_view text) {
  std::string_view rest = text;
  numeral n;
  n.negative = take_minus(rest);
  if (auto hex = rest; take(hex, "0") && take(hex, "xX")) {
    n.base = 16;
    n.digits = take_digits(hex, "0123456789abcdefABCDEF");
    if (n.digits.empty() || !hex.empty()) reject(text, not_a_number);
    return n;
  }

  n.digits = take_digits(rest);
  if (take(rest, ".")) {
    const auto fraction = take_digits(rest);
    n.digits += fraction;
    n.tens -= static_cast<std::int64_t>(fraction.size());
  }
  if (take(rest, "eE")) {
    const bool negative = take_minus(rest);
    const auto digits = take_digits(rest);
    if (digits.empty()) reject(text, not_a_number);
    int exponent = std::numeric_limits<int>::max();  // stays so if it is larger still
    std::from_chars(digits.data(), digits.data() + digits.size(), exponent);
    n.tens += negative ? -exponent : exponent;
  }
  const auto* const scale =
      std::find_if(suffixes.begin(), suffixes.end(), [&](suffix s) { return s.text == rest; });
  if (n.digits.empty() || scale == suffixes.end()) reject(text, not_a_number);
  n.tens += scale->tens;
  n.twos = scale->twos;
  for (; n.digits.size() > 1 && n.digits.back() == '0'; ++n.tens) n.digits.pop_back();
  return n;
}

}  // namespace

std::int64_t parse_integer(std::string_view text) {
  const numeral n = scan(text);
  std::uint64_t magnitude = 0;
  const char* const first = n.digits.data();
  if (std::from_chars(first, first + n.digits.size(), magnitude, n.base).ec != std::errc{}) {
    reject(text, n.tens < 0 ? not_whole : overflows);
  }
  if (magnitude == 0) return 0;

  const std::uint64_t limit = (std::uint64_t{1} << 63) - (n.negative ? 0 : 1);
  const std::array<std::pair<std::uint64_t, std::int64_t>, 2> powers{
      {{5, n.tens}, {2, n.tens + n.twos}}};
  for (auto [prime, power] : powers) {
    for (; power < 0; ++power, magnitude /= prime) {
      if (magnitude % prime != 0) reject(text, not_whole);
    }
  }
  for (auto [prime, power] : powers) {
    for (; power > 0; --power, magnitude *= prime) {
      if (magnitude > limit / prime) reject(text, overflows);
    }
  }
  if (magnitude > limit) reject(text, overflows);
  return static_cast<std::int64_t>(n.negative ? 0 - magnitude : magnitude);
}

double parse_floating(std::string_view text) {
  const numeral n = scan(text);
  if (n.base != 10) return static_cast<double>(parse_integer(text));
  const std::string plain = format("{}e{}", n.digits, n.tens);
  double magnitude = 0;
  const auto parsed = std::from_chars(plain.data(), plain.data() + plain.size(), magnitude);
  magnitude = std::ldexp(magnitude, static_cast<int>(n.twos));
  if (parsed.ec != std::errc{} || !std::isfinite(magnitude)) reject(text, "is out of range");
  return n.negative ? 0 - magnitude : magnitude;  // never -0, which would make an id of its own
}

}  // namespace bench::detail
