#pragma once

#include "model/document.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// The key of `settings::peaks` that is not a kind of arithmetic.
inline constexpr const char* memory_peak = "memory";

/// Every key that `settings::peaks` may have.
std::vector<std::string> peak_names();

/// The peak of this name that the user gave, if any.
std::optional<double> given_peak(const settings& config, std::string_view name);

/// Work that names no kind counts as FP32.
inline arithmetic arithmetic_of(const work& declared) {
  return declared.arithmetic.value_or(arithmetic::fp32);
}

/// Operations per second of the result's kind: the user's peak, or else the device's at the clock
/// that the result saw. None for a GPU or a kind that the library's table does not have.
std::optional<double> arithmetic_peak(const result& r, const device_info& gpu);

}  // namespace bench::detail
