#pragma once

#include "cuda/runtime/capture.hpp"
#include "cuda/timing/calibration.hpp"

#include <map>

namespace bench::detail {

class device_timing;

/// Runs the calibrations of one device, and keeps them for as long as they hold.
class calibrator {
 public:
  explicit calibrator(device_timing& timing) : timing_{timing} {}

  /// The spins run on `stream`. An attached tracer slows the launch of a graph, and so `traced`
  /// tells two calibrations apart.
  timer_overhead overhead(const calibration_plan& plan, cudaStream_t stream, bool traced);
  /// Has the next call check that the context is as quick as it was.
  void doubt() { doubted_ = true; }

 private:
  using graphs = std::map<std::pair<launch_path, std::size_t>, graph_exec>;

  graph_exec make_graph(cudaError_t (*launch)(cudaStream_t), std::size_t nodes);
  chain_time time(cudaStream_t stream, const spin_chain& chain, const std::function<void()>& queue);
  chain_time time_spins(cudaStream_t stream, const spin_chain& chain, graphs& made);
  void forget_if_speed_changed(cudaStream_t stream);

  device_timing& timing_;
  std::map<std::pair<decltype(calibration_plan{}.key()), bool>, timer_overhead> known_;
  double speed_ns_ = 0;
  bool doubted_ = false;
};

}  // namespace bench::detail
