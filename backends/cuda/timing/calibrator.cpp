#include "cuda/timing/calibrator.hpp"

#include "cuda/timing/timed_region.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

namespace bench::detail {

timer_overhead calibrator::overhead(const calibration_plan& plan, cudaStream_t stream,
                                    bool traced) {
  if (std::exchange(doubted_, false)) forget_if_speed_changed(stream);
  const std::pair key{plan.key(), traced && plan.timed.path != launch_path::stream};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  graphs made;
  const auto time_chain = [&](const spin_chain& chain) { return time_spins(stream, chain, made); };
  return known_[key] = calibrate(plan, timing_.timer_tick(), std::random_device{}(), time_chain);
}

/// Once a program has changed between streams often enough, every node of a graph takes 0.18 µs
/// longer. This graph is just long enough to tell that from a change of the launch phase.
void calibrator::forget_if_speed_changed(cudaStream_t stream) {
  constexpr std::size_t nodes = 18;
  constexpr double least_change_ns = nodes * 100;
  const graph_exec graph = make_graph(kernels::empty, nodes);
  const auto replay = [&] { launch(graph, stream); };
  replay();
  double ns = std::numeric_limits<double>::infinity();
  for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
    ns = std::min(ns, time(stream, {}, replay).ns);
    if (std::abs(ns - speed_ns_) < least_change_ns) return;
  }
  speed_ns_ = ns;
  known_.clear();
}

graph_exec calibrator::make_graph(cudaError_t (*launch)(cudaStream_t), std::size_t nodes) {
  cudaStream_t stream = timing_.capturable(nullptr);
  stream_capture capture{stream};
  for (; nodes != 0; --nodes) check(launch(stream), "calibrating the timer");
  return capture.finish();
}

chain_time calibrator::time_spins(cudaStream_t stream, const spin_chain& chain, graphs& made) {
  if (chain.path == launch_path::stream) {
    return time(stream, chain, [&] {
      for (std::size_t i = 0; i < chain.length; ++i) {
        check(kernels::spin(stream), "calibrating the timer");
      }
    });
  }
  graph_exec& graph = made[{chain.path, chain.length}];
  if (!graph) {
    graph = make_graph(kernels::spin, chain.length);
    if (chain.path == launch_path::uploaded_graph) upload(graph, stream);
  }
  // A flush evicts the graph's nodes from L2, and each then takes 0.15 µs longer.
  if (chain.path == launch_path::graph) launch(graph, stream);
  return time(stream, chain, [&] { launch(graph, stream); });
}

chain_time calibrator::time(cudaStream_t stream, const spin_chain& chain,
                            const std::function<void()>& queue) {
  const auto taken = timing_.take(stream, chain.padding, {thresholds::longest_gate}, [&] {
    timing_.l2().sweep(stream, chain.flush, chain.keep_persisting_l2);
    return timed_region{timing_, stream}.time(queue);
  });
  if (!taken) fail(cudaErrorTimeout, "the gate keeps timing out on the library's own kernels");
  return {taken->time.count(), taken->seen.launch};
}

}  // namespace bench::detail
