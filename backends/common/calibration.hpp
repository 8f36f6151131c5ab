#pragma once

#include "common/capture.hpp"

#include <bench/backend.hpp>

#include <functional>
#include <map>
#include <tuple>

namespace bench::detail {

class cuda_device;

/// What a pair of events adds to the work between them, on one device. Each figure is measured when
/// first asked for, as the event time of some probe kernels less what they truly take.
///
/// The true time of a probe is the slope between a short and a long chain of them, which no fixed
/// cost can reach. In a graph that slope is the kernel's duration; in a stream it also has the gap
/// between launches. The probe is not empty, for empty nodes are paced by their dispatch.
class timer_calibration {
 public:
  explicit timer_calibration(cuda_device& gpu) : gpu_{gpu} {}

  /// Leaves the call's own duration.
  timer_overhead of_one_call(flush_mode flush);
  /// Leaves `calls` periods of a steady stream.
  timer_overhead of_queued_batch(std::size_t calls);
  /// Leaves `calls` nodes of a long graph.
  timer_overhead of_replayed_batch(std::size_t calls);

 private:
  enum class path { stream, graph };
  /// The path and flush of the probes timed, their number, and the path of the slope.
  using method = std::tuple<path, flush_mode, std::size_t, path>;

  timer_overhead overhead(const method& how);
  double time_probes(path via, flush_mode flush, std::size_t count);
  void queue_probes(std::size_t count);
  const graph_exec& graph_of(std::size_t count);

  cuda_device& gpu_;
  std::map<method, timer_overhead> known_;
  std::map<std::size_t, graph_exec> graphs_;
};

}  // namespace bench::detail
