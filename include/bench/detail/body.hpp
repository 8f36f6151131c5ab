#pragma once

#include <bench/detail/function.hpp>
#include <bench/timer.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace bench::detail {

/// The user's body with its type erased. The batch loop is compiled next to the body, so that a
/// host call of a nanosecond does not pay for an indirect call.
struct body {
  function<void(cudaStream_t, timer&, std::size_t calls)> run;
  bool takes_stream = false;
  bool manual = false;  ///< starts and stops the timer itself, so `calls` is always 1
};

/// An lvalue body is referred to, an rvalue is moved in.
template <class F>
body make_body(F&& callable) {
  constexpr bool plain_with_stream = std::is_invocable_v<F&, cudaStream_t>;
  constexpr bool manual = !plain_with_stream && !std::is_invocable_v<F&>;
  constexpr bool takes_stream = plain_with_stream || std::is_invocable_v<F&, cudaStream_t, timer&>;

  struct loop {
    F f;
    void operator()([[maybe_unused]] cudaStream_t stream, timer& t,
                    [[maybe_unused]] std::size_t calls) {
      if constexpr (manual && takes_stream) {
        f(stream, t);
      } else if constexpr (manual) {
        static_assert(std::is_invocable_v<F&, timer&>,
                      "a body takes (cudaStream_t), (cudaStream_t, bench::timer&), "
                      "() or (bench::timer&)");
        f(t);
      } else {
        t.start();
        for (; calls != 0; --calls) {
          if constexpr (takes_stream) {
            f(stream);
          } else {
            f();
          }
        }
        t.stop();
      }
    }
  };
  return {loop{std::forward<F>(callable)}, takes_stream, manual};
}

/// A binding for another language writes the loop itself.
inline body make_body(body&& erased) { return std::move(erased); }

}  // namespace bench::detail
