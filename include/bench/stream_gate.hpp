#pragma once

#include <bench/detail/macros.hpp>
#include <bench/timer.hpp>

#include <cstdint>

namespace bench {
namespace detail {
class gate;
}

/// Holds a stream of the current device still while work is queued on it, so that the work then
/// runs without waiting for the host. One may be shut on a device at a time.
///
/// A gate opens by itself after a time-out, so a body that waits for the GPU is delayed but never
/// deadlocked. For a body that the scheduler knows cannot be gated, the gate only drains the
/// stream.
class BENCH_DETAIL_EXPORT stream_gate {
 public:
  /// Shuts the gate.
  explicit stream_gate(cudaStream_t stream);
  stream_gate(const stream_gate&) = delete;
  stream_gate& operator=(const stream_gate&) = delete;
  ~stream_gate() { open(); }

  void open() noexcept;
  /// Whether the time-out opened it. Final once the stream has been synchronised.
  [[nodiscard]] bool expired() const noexcept;

 private:
  detail::gate& gate_;
  std::uint64_t ticket_;
};

}  // namespace bench
