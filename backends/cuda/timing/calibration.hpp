#pragma once

#include <bench/backend.hpp>

#include <functional>
#include <tuple>

// A pair of events adds a fixed cost to the work between them. That overhead is found by timing
// some probe kernels and subtracting what they truly take.
//
// The true time of a probe is the slope between a short and a long chain of them, which no fixed
// cost affects. In a graph that slope is the kernel's duration, and in a stream it also has the gap
// between launches. The probe is not empty, because empty nodes are paced by their dispatch.
//
// On Hopper a graph's nodes run at one of three speeds, 0.17 µs apart, which depends on what else
// the process has run. That cancels where graphs are what is timed. For a call that is timed by
// itself in a stream, the probe's duration comes from the GPU's timestamps if they can be had.

namespace bench::detail {

enum class launch_path { stream, graph };

/// A chain of probe kernels between two events.
struct probe_chain {
  launch_path path = launch_path::stream;
  flush_mode flush = flush_mode::none;
  std::size_t length = 1;
  std::size_t padding = 0;  ///< empty kernels that go first, to shift the launch phase
  bool keep_persisting_l2 = false;
};

struct calibration_plan {
  probe_chain timed;       ///< launched as the samples are
  launch_path slope_path;  ///< decides whether the gaps between launches stay in the result

  [[nodiscard]] auto key() const {
    return std::tuple{timed.path, timed.flush, timed.keep_persisting_l2, timed.length, slope_path};
  }
};

/// The calibration for samples of `calls` calls that a backend with these traits takes.
calibration_plan plan_calibration(const backend_traits& traits, bool isolated, flush_mode flush,
                                  std::size_t calls);

/// Returns a probe's duration by the GPU's timestamps, or nothing if it cannot be traced.
using probe_tracer = std::function<std::optional<double>()>;

/// `time_ns` runs one chain and returns what the events read. `tick` is their step.
timer_overhead calibrate(const calibration_plan& plan, nanoseconds tick, std::size_t seed,
                         const std::function<double(const probe_chain&)>& time_ns,
                         const probe_tracer& traced_ns = {});

}  // namespace bench::detail
