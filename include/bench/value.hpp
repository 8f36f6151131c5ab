#pragma once

#include <bench/detail/macros.hpp>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace bench {

/// One value of an axis: an integer, a floating-point number or text.
class BENCH_DETAIL_EXPORT value {
 public:
  enum class kind { integer, floating, text };

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  value(T number) : floating_{static_cast<double>(number)} {
    if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<std::int64_t>(number);
      // An unsigned value that wrapped stays floating, so that it is never read back negative.
      if (std::is_signed_v<T> || integer_ >= 0) kind_ = kind::integer;
    }
  }
  value(std::string text) : kind_{kind::text}, text_{std::move(text)} {}
  value(const char* text) : value{std::string{text}} {}

  [[nodiscard]] kind type() const noexcept { return kind_; }
  /// Meaningful for integers only.
  [[nodiscard]] std::int64_t integer() const noexcept { return integer_; }
  /// Meaningful for both kinds of number.
  [[nodiscard]] double floating() const noexcept { return floating_; }
  /// Any value as it appears in ids and tables. Numbers read back exactly.
  [[nodiscard]] std::string text() const;

  /// Numbers compare by value, so that 1 equals 1.0.
  friend BENCH_DETAIL_EXPORT bool operator==(const value& a, const value& b) noexcept;
  friend bool operator!=(const value& a, const value& b) noexcept { return !(a == b); }

 private:
  kind kind_ = kind::floating;
  std::int64_t integer_ = 0;
  double floating_ = 0;
  std::string text_;
};

BENCH_DETAIL_EXPORT bool operator==(const value& a, const value& b) noexcept;

}  // namespace bench
