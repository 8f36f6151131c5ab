#include "common/calibration.hpp"

#include "common/cuda_device.hpp"
#include "common/event_timer.hpp"
#include "stats/estimate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The overhead varies with the size of a small batch, and has settled by this one.
constexpr std::size_t short_chain = 16;
constexpr std::size_t long_chain = 80;
constexpr int samples_per_round = 16;
constexpr int attempts = 5;

}  // namespace

timer_overhead timer_calibration::of_one_call(flush_mode flush) {
  return overhead({path::stream, flush, 1, path::graph});
}

timer_overhead timer_calibration::of_queued_batch(std::size_t calls) {
  return overhead({path::stream, flush_mode::none, std::min(calls, short_chain), path::stream});
}

timer_overhead timer_calibration::of_replayed_batch(std::size_t calls) {
  return overhead({path::graph, flush_mode::none, std::min(calls, short_chain), path::graph});
}

timer_overhead timer_calibration::overhead(const method& how) {
  if (const auto known = known_.find(how); known != known_.end()) return known->second;
  const auto [via, flush, count, slope_via] = how;
  // A graph kept from an earlier case can run 170 ns a node slower than one made now.
  graphs_.clear();

  // The slope is taken afresh in each round, in case the clock is still ramping. A batch divides
  // the error among its calls, and so needs fewer rounds.
  const int rounds = count == 1 ? 4 : count < short_chain ? 2 : 1;
  std::vector<double> excess;
  for (int round = 0; round < rounds; ++round) {
    const auto slope = [&, slope_via = slope_via] {
      return (time_probes(slope_via, flush_mode::none, long_chain) -
              time_probes(slope_via, flush_mode::none, short_chain)) /
             (long_chain - short_chain);
    };
    // With few rounds to outvote a disturbed slope, take the middle of three.
    const double probe_ns = count == 1 ? slope() : median({slope(), slope(), slope()});
    for (int i = 0; i < samples_per_round; ++i) {
      excess.push_back(time_probes(via, flush, count) - static_cast<double>(count) * probe_ns);
    }
  }
  const estimate found = locate(excess);
  return known_[how] = {nanoseconds{found.value}, nanoseconds{found.half_width.value_or(0)}};
}

double timer_calibration::time_probes(path via, flush_mode flush, std::size_t count) {
  const graph_exec* const graph = via == path::graph ? &graph_of(count) : nullptr;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    gpu_.shared_gate().arm(longest_gate);
    event_timer events{gpu_.events(), gpu_.own_stream(),
                       [&] { gpu_.sweep_l2(gpu_.own_stream(), flush); }};
    events.start();
    graph ? launch(*graph, gpu_.own_stream()) : queue_probes(count);
    events.stop();
    const nanoseconds time = events.wait();
    if (!events.gate_expired()) return time.count();
  }
  throw error{"the gate keeps timing out on the library's own kernels"};
}

void timer_calibration::queue_probes(std::size_t count) {
  for (; count != 0; --count) check(kernels::probe(gpu_.own_stream()), "calibrating the timer");
}

const graph_exec& timer_calibration::graph_of(std::size_t count) {
  graph_exec& graph = graphs_[count];
  if (!graph) {
    stream_capture capture{gpu_.own_stream()};
    queue_probes(count);
    graph = capture.finish();
    upload(graph, gpu_.own_stream());
  }
  return graph;
}

}  // namespace bench::detail
