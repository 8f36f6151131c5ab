#include "axis_properties.hpp"

#include <cstddef>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  check_axis_properties({data, size});
  return 0;
}
