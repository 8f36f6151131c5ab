#pragma once

namespace nvbench {
namespace detail {

template <bool Manual = false, bool NeedsGpu = false, bool NeedsCpu = false>
struct exec_tags {
  template <bool M, bool G, bool C>
  constexpr auto operator|(exec_tags<M, G, C> /*other*/) const {
    return exec_tags<(Manual || M), (NeedsGpu || G), (NeedsCpu || C)>{};
  }
};

}  // namespace detail

namespace exec_tag {

inline constexpr detail::exec_tags<true> timer;
inline constexpr detail::exec_tags<false, true> gpu;
inline constexpr detail::exec_tags<false, false, true> no_gpu;

// These ask for nothing: libbench sees for itself that a body synchronises, and runs batches only
// under the backends that the command line names.
inline constexpr detail::exec_tags<> none;
inline constexpr detail::exec_tags<> sync;
inline constexpr detail::exec_tags<> no_batch;

}  // namespace exec_tag
}  // namespace nvbench
