#pragma once

#include <bench/benchmark.hpp>
#include <bench/detail/macros.hpp>

#include <string>
#include <type_traits>
#include <typeinfo>

namespace bench {
namespace detail {

BENCH_DETAIL_EXPORT std::string demangle(const char* symbol);
/// The enumerator that a `signature<V>()` mentions, without its scope.
BENCH_DETAIL_EXPORT std::string enumerator_name(const char* signature);

template <auto V>
const char* signature() {
  return __PRETTY_FUNCTION__;
}

template <class T>
struct tag {
  using type = T;
};

}  // namespace detail

/// What a type is called on an axis. `BENCH_TYPE_NAME` specialises it.
template <class T>
struct type_name {
  static value get() { return detail::demangle(typeid(T).name()); }
};

template <class T, T V>
struct type_name<std::integral_constant<T, V>> {
  static value get() {
    if constexpr (std::is_enum_v<T>) {
      return detail::enumerator_name(detail::signature<V>());
    } else if constexpr (std::is_same_v<T, bool>) {
      return V ? "true" : "false";
    } else {
      return V;
    }
  }
};

/// A named type axis, for `BENCH_TYPE_PRODUCT`.
template <class... Ts>
struct types {
  const char* axis;
};

/// A type axis of integers or enumerators. The function receives a `std::integral_constant`.
template <auto... Vs>
using constants = types<std::integral_constant<decltype(Vs), Vs>...>;

namespace detail {

template <class F>
void dispatch(state& s, const F& function) {
  function(s);
}

/// Calls `function` with a tag for the type that this case has on each axis.
template <class F, class... Ts, class... Rest>
void dispatch(state& s, const F& function, types<Ts...> first, Rest... rest) {
  const auto chosen = s.axis<value>(first.axis);
  const auto bind = [&](auto type) {
    if (chosen != type_name<typename decltype(type)::type>::get()) return false;
    const auto bound = [&](state& t, auto... later) { function(t, type, later...); };
    dispatch(s, bound, rest...);
    return true;
  };
  (void)(bind(tag<Ts>{}) || ...);
}

template <class... Ts>
void declare(benchmark b, types<Ts...> list) {
  b.axis(list.axis, {type_name<Ts>::get()...}).fixed(list.axis);
}

template <class F, class... Axes>
benchmark add_typed(const char* name, F function, Axes... axes) {
  const benchmark b = add(name, [=](state& s) { dispatch(s, function, axes...); });
  (declare(b, axes), ...);
  return b;
}

}  // namespace detail
}  // namespace bench

/// Registers a function template once for each combination of several type axes:
/// `BENCH_TYPE_PRODUCT(f, bench::types<int, float>{"T"}, bench::constants<128, 256>{"block"})`.
#define BENCH_TYPE_PRODUCT(function, ...)                              \
  BENCH_DETAIL_AT_STARTUP = ::bench::detail::add_typed(                \
      #function,                                                       \
      [](::bench::state& bench_state, auto... bench_tags) {            \
        function<typename decltype(bench_tags)::type...>(bench_state); \
      },                                                               \
      __VA_ARGS__)

/// Registers a function template once for each type: `BENCH_TYPES(f, "T", float, double)`.
#define BENCH_TYPES(function, axis, ...) \
  BENCH_TYPE_PRODUCT(function, ::bench::types<__VA_ARGS__>{axis})

/// Gives a type a name of your choice: `BENCH_TYPE_NAME("half", __half)`. At global scope.
#define BENCH_TYPE_NAME(name, ...)               \
  template <>                                    \
  struct bench::type_name<__VA_ARGS__> {         \
    static ::bench::value get() { return name; } \
  }
