#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace nvbench {

template <class... Ts>
struct type_list {};

template <class T>
struct wrapped_type {
  using type = T;
};

namespace detail {

template <class... Lists>
struct joined : wrapped_type<type_list<>> {};

template <class... Ts>
struct joined<type_list<Ts...>> : wrapped_type<type_list<Ts...>> {};

template <class... As, class... Bs, class... Rest>
struct joined<type_list<As...>, type_list<Bs...>, Rest...>
    : joined<type_list<As..., Bs...>, Rest...> {};

/// The rows that begin with `Chosen` and go on with one type from each of `Lists`.
template <class Chosen, class Lists>
struct product : wrapped_type<type_list<Chosen>> {};

template <class... Chosen, class... Next, class... Rest>
struct product<type_list<Chosen...>, type_list<type_list<Next...>, Rest...>> {
  template <class T>
  using rows_with = typename product<type_list<Chosen..., T>, type_list<Rest...>>::type;
  using type = typename joined<rows_with<Next>...>::type;
};

template <class List>
struct list_traits;

template <class... Ts>
struct list_traits<type_list<Ts...>> {
  using size = std::integral_constant<std::size_t, sizeof...(Ts)>;

  template <std::size_t I>
  using at = std::tuple_element_t<I, std::tuple<Ts...>>;

  template <class F>
  static void visit([[maybe_unused]] F& f) {
    (f(wrapped_type<Ts>{}), ...);
  }
};

}  // namespace detail

namespace tl {

template <class List>
using size = typename detail::list_traits<List>::size;

template <std::size_t I, class List>
using get = typename detail::list_traits<List>::template at<I>;

template <class A, class B>
using concat = typename detail::joined<A, B>::type;

/// Every way to take one type from each list. The last list varies fastest.
template <class Lists>
using cartesian_product = typename detail::product<type_list<>, Lists>::type;

/// Calls `f(wrapped_type<T>{})` for each type in turn.
// clang-format off
template <class List, class F>
void foreach(F&& f) { detail::list_traits<List>::visit(f); }
// clang-format on

}  // namespace tl
}  // namespace nvbench
