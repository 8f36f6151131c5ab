#include "common/observe.hpp"

#include "common/tracing/breakdown.hpp"
#include "common/tracing/tracer.hpp"

#include <algorithm>
#include <chrono>

namespace bench::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// Long enough for work that the gate does not hold to have started.
constexpr auto hold_time = 100us;
/// Copy engines and SMs stamp their records a little differently.
constexpr std::uint64_t stamp_tolerance_ns = 500;

void hold() {
  const auto until = clock::now() + hold_time;
  while (clock::now() < until) {
  }
}

class watched_region final : public timer {
 public:
  watched_region(cuda_device& gpu, workload& work, bool gated)
      : gpu_{gpu}, tracing_{*gpu.tracing().value}, work_{work}, gated_{gated} {}

  void start() override {
    if (work_.isolated()) tracing_.discard();
    gate_.emplace(work_.stream());
    tracing_.begin_region(&gpu_.shared_gate());
    started_ = clock::now();
  }

  void stop() override {
    host_time = clock::now() - started_;
    tracing_.end_region();
    check(kernels::probe(work_.stream()), "marking the end of the call");
    if (gated_) hold();
    gate_.reset();
    work_.synchronize();
    seen = tracing_.collect();
  }

  seconds host_time{};
  trace seen;

 private:
  cuda_device& gpu_;
  tracer& tracing_;
  workload& work_;
  bool gated_;
  std::optional<stream_gate> gate_;
  clock::time_point started_;
};

std::optional<stray_work> find_stray(const trace& seen, bool gate_held) {
  const operation& gate_kernel = seen.own.front();
  const operation& marker = seen.own.back();
  for (const operation& op : seen.body) {
    if (gate_held && op.start + stamp_tolerance_ns < gate_kernel.end) {
      return stray_work{
          describe(op) +
              " starts before the timer, on a stream that was not forked from the body's",
          true};
    }
  }
  for (const operation& op : seen.body) {
    if (op.stream != marker.stream && op.end > marker.start + stamp_tolerance_ns) {
      return stray_work{
          describe(op) + " ends after the timer, on a stream that is not joined to the body's",
          false};
    }
  }
  return std::nullopt;
}

}  // namespace

observed_call observe_traced(cuda_device& gpu, workload& work, gate_timeout timeout) {
  tracer& tracing = *gpu.tracing().value;
  const tracing_scope scope{tracing};
  tracing.begin_call();
  gpu.begin_sample(timeout);
  watched_region region{gpu, work, timeout.has_value()};
  work.run(region, 1);

  const trace& seen = region.seen;
  if (const auto& rejected = seen.calls.rejected_launch) {
    throw error{rejected->first + " was rejected: " + describe(rejected->second)};
  }
  if (seen.own.empty()) throw error{"CUPTI recorded none of the library's own kernels"};

  observed_call call;
  call.traced = true;
  call.gate_expired = gpu.end_sample().gate_expired;
  call.host_time = region.host_time;
  call.gpu_time = span(seen.body);
  call.operations = seen.body.size();
  call.blocking_call = seen.calls.blocking;
  call.queue_full = seen.calls.queue_full;
  call.stray = find_stray(seen, timeout && !call.gate_expired && !call.blocking_call);

  const auto all = [&](auto is) { return std::all_of(seen.body.begin(), seen.body.end(), is); };
  call.one_stream = all([&](const operation& op) { return op.stream == seen.own.back().stream; });
  call.only_graphs = all([](const operation& op) { return op.graph_node != 0; });
  for (CUfunction kernel : seen.calls.kernels) {
    if (const auto built = architecture_of(kernel, gpu.info().id)) {
      call.oldest_architecture = std::min(*built, call.oldest_architecture.value_or(*built));
    }
  }
  return call;
}

observed_call observe_untraced(cuda_device& gpu, workload& work, gate_timeout timeout) {
  struct clocked_region final : timer {
    clocked_region(const event_pair& pair, cudaStream_t stream) : events{pair, stream} {}
    void start() override {
      events.start();
      started = clock::now();
    }
    void stop() override {
      host_time = clock::now() - started;
      events.stop();
    }
    event_timer events;
    clock::time_point started;
    seconds host_time{};
  };

  // Two events with nothing between them are closer than the overhead that they add to a kernel.
  const nanoseconds least_work =
      timeout ? 0.75 * gpu.overheads().of_one_call(flush_mode::none).time : nanoseconds{};

  gpu.begin_sample(timeout);
  clocked_region region{gpu.events(), work.stream()};
  work.run(region, 1);

  observed_call call;
  call.gpu_time = region.events.wait();
  call.host_time = region.host_time;
  const sample_conditions seen = gpu.end_sample();
  call.gate_expired = seen.gate_expired;
  if (seen.work_left && !gpu.serialised_by()) {
    call.stray = {"work ends after the timer, on a stream that is not joined to the body's"};
  } else if (call.gpu_time < least_work) {
    call.stray = {"the body queues no GPU work on its stream"};
  }
  return call;
}

}  // namespace bench::detail
