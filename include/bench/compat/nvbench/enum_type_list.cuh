#pragma once

#include <nvbench/type_list.cuh>
#include <nvbench/type_strings.cuh>

#include <string>
#include <type_traits>

namespace nvbench {

template <auto V, class T = decltype(V)>
struct enum_type : std::integral_constant<T, V> {};

template <auto... Vs>
using enum_type_list = type_list<enum_type<Vs>...>;

/// A constant goes by its number unless it is given a name, so existing `--axis` options match.
template <class T, T V>
struct type_strings<enum_type<V, T>> {
  static std::string input_string() {
    if constexpr (std::is_enum_v<T>) {
      return std::to_string(static_cast<std::underlying_type_t<T>>(V));
    } else {
      return std::to_string(V);
    }
  }
  static std::string description() { return {}; }
};

template <class T, T V>
struct type_strings<std::integral_constant<T, V>> : type_strings<enum_type<V, T>> {};

}  // namespace nvbench

/// Both functions take an enumerator and return text.
#define NVBENCH_DECLARE_ENUM_TYPE_STRINGS(enumeration, label_of, long_label_of) \
  template <enumeration V>                                                      \
  struct nvbench::type_strings<nvbench::enum_type<V, enumeration>> {            \
    static std::string input_string() { return label_of(V); }                   \
    static std::string description() { return long_label_of(V); }               \
  };
