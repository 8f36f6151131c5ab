#pragma once

#include <cstddef>
#include <cstdint>

namespace nvbench {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;
using float32_t = float;
using float64_t = double;

}  // namespace nvbench
