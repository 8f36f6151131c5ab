#pragma once

#include "cuda/runtime/cuda.hpp"
#include "cuda/timing/kernels.hpp"
#include "platform/sample_control.hpp"
#include "platform/thresholds.hpp"

#include <chrono>
#include <cstdint>

namespace bench::detail {

/// One device's gate, of which `stream_gate` is a single shutting. Shuttings are numbered, so that
/// no flag is ever reset while a kernel might read it.
///
/// docs/architecture.md lists the forward-progress guarantees that this relies on.
class gate {
 public:
  using ticket = std::uint64_t;

  gate();

  /// Runs a kernel to find the step of the GPU's timer, and waits for it.
  nanoseconds find_tick(cudaStream_t stream);
  [[nodiscard]] const context_identity& context() const { return context_; }

  /// Sets the time-out of the shuttings to come, and starts afresh what `conditions` reports.
  void arm(gate_timeout timeout);
  /// Makes every later shutting only drain the stream, for a tool that serialises launches.
  void disable() { disabled_ = true; }

  /// Armed without a time-out, this reads the clock and drains the stream instead.
  ticket shut(cudaStream_t stream);
  [[nodiscard]] ticket latest() const { return latest_; }
  void open(ticket t) noexcept;
  void open() noexcept { open(latest_); }
  [[nodiscard]] bool expired(ticket t) const noexcept;

  /// These cover the shuttings since `arm`, and are final once the stream has been synchronised.
  [[nodiscard]] bool expired() const noexcept;
  [[nodiscard]] sample_conditions conditions() const noexcept;

 private:
  owned<kernels::gate_signals*, cudaFreeHost> signals_;
  context_identity context_;
  gate_timeout timeout_ = thresholds::longest_gate;
  ticket latest_ = 0;
  ticket armed_at_ = 0;
  std::chrono::steady_clock::time_point clock_read_at_;
  bool disabled_ = false;
};

}  // namespace bench::detail
