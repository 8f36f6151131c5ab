#pragma once

#include <bench/result.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace bench::detail {

/// How files and tables spell an enumeration's values, in the order of their declaration.
constexpr std::array<std::string_view, 4> names_of(status /*any*/) {
  return {"ok", "skipped", "unsupported", "failed"};
}
constexpr std::array<std::string_view, 13> names_of(failure_cause /*any*/) {
  return {"benchmark",     "check",       "no-work", "stray-work", "cuda-error",
          "out-of-memory", "device-lost", "tracing", "no-device",  "crash",
          "timeout",       "cancelled",   "rank"};
}
constexpr std::array<std::string_view, 6> names_of(stop_reason /*any*/) {
  return {"precision", "samples", "rule", "timeout", "sustain", "race"};
}
constexpr std::array<std::string_view, 3> names_of(race_outcome /*any*/) {
  return {"best", "tied", "beaten"};
}
constexpr std::array<std::string_view, 3> names_of(time_kind /*any*/) {
  return {"gpu", "host", "busy"};
}
constexpr std::array<std::string_view, 2> names_of(regime /*any*/) {
  return {"rested", "sustained"};
}
constexpr std::array<std::string_view, 3> names_of(flush_mode /*any*/) {
  return {"clean", "dirty", "none"};
}
constexpr std::array<std::string_view, 3> names_of(operation_kind /*any*/) {
  return {"kernel", "copy", "memset"};
}
constexpr std::array<std::string_view, 7> names_of(arithmetic /*any*/) {
  return {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"};
}
constexpr std::array<std::string_view, 3> names_of(limited_by /*any*/) {
  return {"memory", "compute", "launch"};
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// The reverse of `name_of`. None if no value has that name.
template <class Enum>
std::optional<Enum> value_named(std::string_view name) {
  const auto names = names_of(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace bench::detail
