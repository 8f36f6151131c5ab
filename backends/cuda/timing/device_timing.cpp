#include "cuda/timing/device_timing.hpp"

#include "cuda/runtime/tools.hpp"
#include "platform/thresholds.hpp"

#include <mutex>
#include <random>

namespace bench::detail {

device_timing& device_timing::current() {
  // These are never destroyed, because the CUDA runtime may have shut down by then, or a reset
  // may have destroyed what they own.
  static auto* const devices = new std::map<int, device_timing*>;
  static std::mutex mutex;
  const int ordinal = current_ordinal();
  const std::lock_guard lock{mutex};
  auto& known = (*devices)[ordinal];
  if (!known || !known->context().alive()) known = new device_timing{ordinal};
  return *known;
}

device_timing::device_timing(int ordinal) : l2_{ordinal} {
  check(kernels::load(), "loading the library's kernels");
  serialised_by_ = find_serialiser();
  if (serialised_by_) {
    gate_.disable();
  } else {
    tick_ = gate_.find_tick(stream());
  }
  check(cudaStreamSynchronize(stream()), "trying the gate");
}

std::optional<std::string> device_timing::find_serialiser() {
  if (const auto tool = find_attached_tool(); tool && tool->serialises) return tool->name;

  // Where launches block, the gate's own launch returns only once it has timed out.
  for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
    gate_.arm(thresholds::shortest_gate);
    gate_.shut(stream());
    const bool blocked = gate_.expired();
    gate_.open();
    gate_.arm(thresholds::longest_gate);
    if (!blocked) return std::nullopt;
  }
  return "CUDA_LAUNCH_BLOCKING=1 (or a debugger)";
}

cudaStream_t device_timing::spare_stream(std::size_t index) {
  while (spare_streams_.size() <= index) spare_streams_.push_back(make_stream());
  return spare_streams_[index].get();
}

void device_timing::queue_empty_kernels(cudaStream_t on, std::size_t count) {
  for (; count != 0; --count) check(kernels::empty(on), "shifting the launch phase");
}

void device_timing::record_start(cudaStream_t on) {
  check(cudaEventRecord(start_.get(), on), "recording the start");
}

void device_timing::record_stop(cudaStream_t on) {
  context().throw_if_reset();
  check(cudaEventRecord(stop_.get(), on), "recording the end");
}

nanoseconds device_timing::elapsed(cudaStream_t on) {
  check(cudaStreamSynchronize(on), "running the body");
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start_.get(), stop_.get()), "reading the events");
  return std::chrono::duration<double, std::milli>{ms};
}

timer_overhead device_timing::overhead(const calibration_plan& plan,
                                       const probe_tracer& traced_ns) {
  const auto known = calibrations_.find(plan.key());
  if (known != calibrations_.end() && (known->second.had_tracer || !traced_ns)) {
    return known->second.overhead;
  }
  // The graphs are not kept, since an old one can run 170 ns a node slower than a new one.
  std::map<std::size_t, graph_exec> graphs;
  const auto time_ns = [&](const probe_chain& chain) { return time_probes(chain, graphs); };
  const timer_overhead found = calibrate(plan, tick_, std::random_device{}(), time_ns, traced_ns);
  calibrations_[plan.key()] = {found, traced_ns != nullptr};
  return found;
}

double device_timing::time_probes(const probe_chain& chain,
                                  std::map<std::size_t, graph_exec>& graphs) {
  const auto queue_probes = [&] {
    for (std::size_t i = 0; i < chain.length; ++i) {
      check(kernels::probe(stream()), "calibrating the timer");
    }
  };
  const bool replayed = chain.path == launch_path::graph;
  graph_exec& graph = graphs[chain.length];
  if (replayed && !graph) {
    stream_capture capture{stream()};
    queue_probes();
    graph = capture.finish();
    upload(graph, stream());
  }

  for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
    queue_empty_kernels(stream(), chain.padding);
    // This must be the samples' flush: resetting persisting lines adds 0.15 µs to what events read.
    l2_.sweep(stream(), chain.flush, chain.keep_persisting_l2);
    gate_.arm(thresholds::longest_gate);
    {
      const stream_gate shut{stream()};
      record_start(stream());
      replayed ? launch(graph, stream()) : queue_probes();
      record_stop(stream());
    }
    const nanoseconds time = elapsed(stream());
    if (!gate_.expired()) return time.count();
  }
  fail(cudaErrorTimeout, "the gate keeps timing out on the library's own kernels");
}

}  // namespace bench::detail

namespace bench {

stream_gate::stream_gate(cudaStream_t stream)
    : gate_{detail::device_timing::current().shared_gate()}, ticket_{gate_.shut(stream)} {}

void stream_gate::open() noexcept {
  if (gate_.context().alive()) gate_.open(ticket_);
}

bool stream_gate::expired() const noexcept { return gate_.expired(ticket_); }

}  // namespace bench
