#pragma once

#include <nvbench/type_list.cuh>
#include <nvbench/type_strings.cuh>

#include <string>
#include <type_traits>
#include <typeinfo>

namespace nvbench {

/// A constant as a type, so that it can stand on a type axis.
template <auto Constant, class Type = decltype(Constant)>
struct enum_type : std::integral_constant<Type, Constant> {};

template <auto... Constants>
using enum_type_list = type_list<enum_type<Constants>...>;

namespace detail {

/// Labels a constant with its number, which is what existing `--axis` options give.
template <class Wrapper, auto Constant>
struct labelled_by_number {
  static std::string input_string() {
    const auto bits = static_cast<unsigned long long>(Constant);
    const bool negative = Constant < decltype(Constant){};
    return negative ? '-' + std::to_string(0 - bits) : std::to_string(bits);
  }
  static std::string description() { return ::bench::detail::demangle(typeid(Wrapper).name()); }
};

}  // namespace detail

template <class Type, Type Constant>
struct type_strings<enum_type<Constant, Type>>
    : detail::labelled_by_number<enum_type<Constant, Type>, Constant> {};

template <class Type, Type Constant>
struct type_strings<std::integral_constant<Type, Constant>>
    : detail::labelled_by_number<std::integral_constant<Type, Constant>, Constant> {};

}  // namespace nvbench

/// Labels an enumeration's constants with text. Both functions take an enumerator.
#define NVBENCH_DECLARE_ENUM_TYPE_STRINGS(enumeration, label_of, long_label_of) \
  template <enumeration Enumerator>                                             \
  struct nvbench::type_strings<nvbench::enum_type<Enumerator, enumeration>> {   \
    static std::string input_string() { return label_of(Enumerator); }          \
    static std::string description() { return long_label_of(Enumerator); }      \
  };
