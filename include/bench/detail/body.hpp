#pragma once

#include <bench/detail/function.hpp>
#include <bench/timer.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace bench::detail {

/// What the framework behind a body can do for the scheduler.
class framework_link {
 public:
  /// Returns false, having done nothing, if a plain capture will do.
  virtual bool begin_capture(cudaStream_t stream) = 0;
  /// Returns the `cudaGraph_t`, which stays the framework's. It is null if the capture failed.
  virtual void* end_capture() noexcept = 0;
  /// Numbers the runtime that made the first call's result, if that launches on a stream of its
  /// own, as JAX's does. Otherwise it is zero. No number outlives its runtime's streams.
  virtual std::size_t runtime() = 0;
  /// Whether the body can do nothing but run that runtime's compiled code on the device's data.
  virtual bool only_launches() = 0;
  /// Has the next call label its launches with the framework's operators, if it returns true.
  virtual bool label_next_call() = 0;

 protected:
  ~framework_link() = default;
};

/// The user's body with its type erased. The batch loop is compiled next to the body, so that a
/// host call of a nanosecond does not pay for an indirect call.
struct body {
  function<void(cudaStream_t, timer&, std::size_t calls)> run;
  bool takes_stream = false;
  bool manual = false;  ///< starts and stops the timer itself, so `calls` is always 1
  framework_link* framework = nullptr;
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

/// Whether `T` is bool or stands for one. Braces refuse to narrow a number or a pointer.
template <class T, class = void>
inline constexpr bool is_verdict = false;
void take_verdict(const bool (&)[1]);  // NOLINT(modernize-avoid-c-arrays)
template <class T>
inline constexpr bool is_verdict<T, decltype(take_verdict({std::declval<T>()}))> =
    !std::is_enum_v<std::decay_t<T>>;

/// A reset or a check, which need not take the stream.
template <class Result, class F>
function<Result(cudaStream_t)> taking_stream(F hook) {
  if constexpr (std::is_invocable_v<F&, cudaStream_t>) {
    static_assert(std::is_void_v<Result> || is_verdict<std::invoke_result_t<F&, cudaStream_t>>,
                  "a check returns bool, and true if the output is right; compare an error code "
                  "with success, and a distance with a tolerance");
    return hook;
  } else {
    return taking_stream<Result>([f = std::move(hook)](cudaStream_t) mutable { return f(); });
  }
}

}  // namespace bench::detail
