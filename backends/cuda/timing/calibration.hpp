#pragma once

#include <bench/backend.hpp>

#include <functional>
#include <tuple>

// A pair of events adds a fixed cost to the work between them. That overhead is found by timing
// some spin kernels and subtracting what they truly take.
//
// The true time of a spin is the slope between a short and a long chain of them, which no fixed
// cost affects. In a graph that slope is the kernel's duration, and in a stream it also has the gap
// between launches. The spin is not empty, because empty nodes are paced by their dispatch.
//
// On Hopper that slope is within about 0.1 µs of the duration that CUPTI gives. So calibrating
// needs no tracer, and is the same with one.

namespace bench::detail {

enum class launch_path {
  stream,
  graph,           ///< one that has been launched before
  uploaded_graph,  ///< one that is launched for the first time
};

/// A chain of spin kernels between two events.
struct spin_chain {
  launch_path path = launch_path::stream;
  flush_mode flush = flush_mode::none;
  std::size_t length = 1;
  std::size_t padding = 0;  ///< empty kernels that go first, to shift the launch phase
  bool keep_persisting_l2 = false;
};

struct calibration_plan {
  spin_chain timed;        ///< launched as the samples are
  launch_path slope_path;  ///< decides whether the gaps between launches stay in the result

  [[nodiscard]] auto key() const {
    return std::tuple{timed.path, timed.flush, timed.keep_persisting_l2, timed.length, slope_path};
  }
};

/// The calibration for samples of `calls` calls that a backend with these traits takes.
calibration_plan plan_calibration(const backend_traits& traits, bool isolated, flush_mode flush,
                                  std::size_t calls);

struct chain_time {
  double ns = 0;           ///< what the events read
  std::size_t launch = 0;  ///< how many kernels went before
};

/// `time` runs one chain. `tick` is the events' step.
timer_overhead calibrate(const calibration_plan& plan, nanoseconds tick, std::size_t seed,
                         const std::function<chain_time(const spin_chain&)>& time);

}  // namespace bench::detail
