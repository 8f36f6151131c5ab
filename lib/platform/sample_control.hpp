#pragma once

#include "platform/thresholds.hpp"

#include <bench/sampling.hpp>
#include <bench/timer.hpp>

#include <cstddef>
#include <functional>
#include <optional>

namespace bench::detail {

/// How long the gate may hold the stream. Without a time-out it does not hold it at all.
using gate_timeout = std::optional<seconds>;

/// What a timer does about the other streams of its context. Each includes the one before.
enum class reach {
  own_stream,  ///< It leaves them alone.
  holds_all,   ///< Their work starts no sooner than the timer.
  joins_all,   ///< The timer also waits for their work to end.
};

struct sample_plan {
  gate_timeout gate;
  reach streams = reach::own_stream;
  /// Unless this is zero, the calls are queued in parts of this many launches, each behind a gate
  /// of its own, and the waits between the parts are left out of the time.
  std::size_t part = 0;
};

/// What happened around one sample.
struct sample_conditions {
  bool gated = false;
  bool gate_expired = false;
  /// Work outlasted the timer's own stream. Events show that if they joined all streams. Otherwise
  /// it is only a guess, from how long the host had to wait for the device.
  bool work_left = false;
  std::optional<double> sm_clock_mhz;
  reach covered = reach::own_stream;  ///< A backend with a timer of its own covers no more.
  std::size_t launch = 0;             ///< how many kernels the context had launched before it
};

/// What surrounds every sample that is taken on one GPU.
class sample_control {
 public:
  /// Queues this many empty kernels.
  virtual void shift_launch_phase(cudaStream_t stream, std::size_t launches) = 0;
  virtual void begin_sample(const sample_plan& plan) = 0;
  /// Waits for the device.
  virtual sample_conditions end_sample() = 0;
  /// Waits for the stream and then the device, so that a body may go on after its timed region.
  virtual void drain(cudaStream_t stream) = 0;
  /// The step of the GPU's timer, or zero if it is unknown.
  [[nodiscard]] virtual nanoseconds timer_tick() const = 0;

  /// Runs once a region has been queued, just before its gate opens. It may be empty.
  std::function<void()> before_opening;

  struct plain_sample {
    nanoseconds time;
    sample_conditions seen;
  };
  /// Takes a sample that belongs to no policy, such as one of a calibration, after `padding` empty
  /// kernels. It is taken again if the gate expires, and there is none if that keeps happening.
  std::optional<plain_sample> take(cudaStream_t stream, std::size_t padding,
                                   const sample_plan& plan,
                                   const std::function<nanoseconds()>& sample) {
    for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
      shift_launch_phase(stream, padding);
      begin_sample(plan);
      const nanoseconds time = sample();
      if (const sample_conditions seen = end_sample(); !seen.gate_expired) return {{time, seen}};
    }
    return std::nullopt;
  }

 protected:
  ~sample_control() = default;
};

}  // namespace bench::detail
