#pragma once

#include "common/cuda.hpp"

#include <bench/sampling.hpp>
#include <bench/stream_gate.hpp>
#include <bench/timer.hpp>

#include <functional>
#include <optional>

namespace bench::detail {

struct event_pair {
  owned_event start = make_event();
  owned_event stop = make_event();
};

/// Times one region between two events, all of it queued behind the gate. Keep it on the stack: if
/// the body throws, its destructor is what opens the gate.
class event_timer final : public timer {
 public:
  event_timer(const event_pair& events, cudaStream_t stream, std::function<void()> before_gate = {})
      : events_{events}, stream_{stream}, before_gate_{std::move(before_gate)} {}

  void start() override {
    if (before_gate_) before_gate_();
    gate_.emplace(stream_);
    check(cudaEventRecord(events_.start.get(), stream_), "recording the start");
  }

  void stop() override {
    check(cudaEventRecord(events_.stop.get(), stream_), "recording the end");
    gate_->open();
  }

  nanoseconds wait() {
    check(cudaStreamSynchronize(stream_), "running the body");
    float ms = 0;
    check(cudaEventElapsedTime(&ms, events_.start.get(), events_.stop.get()), "reading the events");
    return std::chrono::duration<double, std::milli>{ms};
  }

  /// Ask after `wait`.
  [[nodiscard]] bool gate_expired() const { return gate_->expired(); }

 private:
  const event_pair& events_;
  cudaStream_t stream_;
  std::function<void()> before_gate_;
  std::optional<stream_gate> gate_;
};

}  // namespace bench::detail
