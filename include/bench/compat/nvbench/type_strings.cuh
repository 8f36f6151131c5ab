#pragma once

#include <bench/types.hpp>
#include <nvbench/types.cuh>

#include <string>
#include <type_traits>

namespace nvbench {

/// `input_string` is the type's value on an axis, in ids and for `--axis`.
template <class T>
struct type_strings {
  static std::string input_string() { return ::bench::type_name<T>::get().text(); }
  static std::string description() { return {}; }
};

template <class T>
std::string demangle() {
  return ::bench::type_name<T>::get().text();
}

}  // namespace nvbench

#define NVBENCH_DECLARE_TYPE_STRINGS(type, label, long_label) \
  template <>                                                 \
  struct nvbench::type_strings<type> {                        \
    static std::string input_string() { return label; }       \
    static std::string description() { return long_label; }   \
  };

NVBENCH_DECLARE_TYPE_STRINGS(float, "F32", "float")
NVBENCH_DECLARE_TYPE_STRINGS(double, "F64", "double")

#define BENCH_NVBENCH_NAME_INTEGERS(bits)                                       \
  NVBENCH_DECLARE_TYPE_STRINGS(std::int##bits##_t, "I" #bits, "int" #bits "_t") \
  NVBENCH_DECLARE_TYPE_STRINGS(std::uint##bits##_t, "U" #bits, "uint" #bits "_t")
BENCH_NVBENCH_NAME_INTEGERS(8)
BENCH_NVBENCH_NAME_INTEGERS(16)
BENCH_NVBENCH_NAME_INTEGERS(32)
BENCH_NVBENCH_NAME_INTEGERS(64)
#undef BENCH_NVBENCH_NAME_INTEGERS
