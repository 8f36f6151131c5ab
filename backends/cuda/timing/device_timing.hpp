#pragma once

#include "cuda/runtime/capture.hpp"
#include "cuda/timing/calibration.hpp"
#include "cuda/timing/gate.hpp"
#include "cuda/timing/l2_flush.hpp"

#include <map>

namespace bench::detail {

/// What timing needs on one device: a stream, the gate, two events, the flush and the calibrations.
class device_timing {
 public:
  /// That of the calling thread's device, made on first use and after a reset. Any thread may ask.
  static device_timing& current();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  /// One of any number of further streams, made on first use.
  cudaStream_t spare_stream(std::size_t index);
  [[nodiscard]] const context_identity& context() const { return gate_.context(); }
  [[nodiscard]] nanoseconds tick() const { return tick_; }
  gate& shared_gate() { return gate_; }
  l2_flush& l2() { return l2_; }
  /// The tool that makes every launch wait for its kernel, if any. Nothing can be gated under one.
  [[nodiscard]] const std::optional<std::string>& serialised_by() const { return serialised_by_; }

  void queue_empty_kernels(cudaStream_t on, std::size_t count);
  void record_start(cudaStream_t on);
  void record_stop(cudaStream_t on);
  /// Waits for the stream, and returns the time between the two events.
  nanoseconds elapsed(cudaStream_t on);

  /// Calibrates when a plan is first asked for, and again when it first comes with a tracer.
  timer_overhead overhead(const calibration_plan& plan, const probe_tracer& traced_ns = {});

 private:
  explicit device_timing(int ordinal);
  std::optional<std::string> find_serialiser();
  double time_probes(const probe_chain& chain, std::map<std::size_t, graph_exec>& graphs);

  owned_stream stream_ = make_stream();
  owned_event start_ = make_event();
  owned_event stop_ = make_event();
  gate gate_;
  l2_flush l2_;
  std::vector<owned_stream> spare_streams_;
  nanoseconds tick_{};
  std::optional<std::string> serialised_by_;
  struct calibration {
    timer_overhead overhead;
    bool had_tracer = false;
  };
  std::map<decltype(calibration_plan{}.key()), calibration> calibrations_;
};

}  // namespace bench::detail
