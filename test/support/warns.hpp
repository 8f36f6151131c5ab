#pragma once

#include <bench/result.hpp>

#include <algorithm>
#include <string_view>

inline bool warns(const bench::result& r, std::string_view code) {
  return std::any_of(r.warnings.begin(), r.warnings.end(), [&](auto& w) { return w.code == code; });
}
