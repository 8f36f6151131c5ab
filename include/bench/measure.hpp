#pragma once

#include <bench/detail/body.hpp>
#include <bench/detail/build_flags.hpp>
#include <bench/result.hpp>
#include <bench/settings.hpp>
#include <bench/state.hpp>

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace bench {
namespace detail {
result measure(body timed, std::string_view backend, const settings& how, const build_flags& build);
}

/// Times a body in this process, on the current device, and prints nothing. The body is any that
/// `state::measure` takes. A failure is returned as the result's status; an unknown backend or a
/// setting out of range throws `usage_error`. Calls from several threads take turns.
template <class F>
[[nodiscard]] result measure(F&& body, std::string_view backend = "cold", const settings& how = {},
                             const detail::build_flags& build = BENCH_DETAIL_THIS_BUILD) {
  return detail::measure(detail::make_body(std::forward<F>(body)), backend, how, build);
}

/// The same for a whole benchmark function, which can have a stream, a reset, a check or variants,
/// but no axes. There is a result for each variant, or else just one. Under "cpu" the function is
/// as one registered with `.cpu()`.
[[nodiscard]] std::vector<result> measure_case(
    const std::function<void(state&)>& function, std::string_view backend = "cold",
    const settings& how = {}, const detail::build_flags& build = BENCH_DETAIL_THIS_BUILD);

}  // namespace bench
