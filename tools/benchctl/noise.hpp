#pragma once

// What `benchctl compare` assumes. docs/comparing.md states these figures.

namespace bench::detail {

inline constexpr double default_threshold_percent = 1;

}  // namespace bench::detail
