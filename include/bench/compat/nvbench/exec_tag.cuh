#pragma once

namespace nvbench {
namespace detail {

template <bool Manual = false, bool NeedsGpu = false, bool NeedsCpu = false, bool Waits = false>
struct exec_tags {
  template <bool M, bool G, bool C, bool W>
  constexpr auto operator|(exec_tags<M, G, C, W> /*other*/) const {
    return exec_tags<(Manual || M), (NeedsGpu || G), (NeedsCpu || C), (Waits || W)>{};
  }
};

}  // namespace detail

namespace exec_tag {

inline constexpr detail::exec_tags<true> timer;
inline constexpr detail::exec_tags<false, true> gpu;
inline constexpr detail::exec_tags<false, false, true> no_gpu;
inline constexpr detail::exec_tags<false, false, false, true> sync;

// These ask for nothing: libbench runs batches only under the backends that the command line names.
inline constexpr detail::exec_tags<> none;
inline constexpr detail::exec_tags<> no_batch;

}  // namespace exec_tag
}  // namespace nvbench
