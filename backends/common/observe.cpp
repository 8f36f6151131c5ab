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

constexpr seconds long_wait = 50ms;
/// Between the gate and the body, and the body and the marker, even across engines and streams.
constexpr nanoseconds longest_hand_over = 30us;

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

nanoseconds unaccounted_time(const trace& seen) {
  return nanoseconds{static_cast<double>(seen.own.back().start - seen.own.front().end)} -
         span(seen.body);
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
  call.gpu_time = busy_time(seen.body);
  call.operations = seen.body.size();
  call.blocking_call = seen.calls.blocking;
  call.queue_full = seen.calls.queue_full;
  // Ungated, a wait shows only as a call that lasts as long as the work.
  const auto& [longest, its_time] = seen.calls.longest;
  if (!timeout && !call.blocking_call && its_time > long_wait && its_time > call.gpu_time / 2) {
    call.blocking_call = longest;
  }
  const bool gate_held = timeout && !call.gate_expired && !call.blocking_call;
  call.stray = find_stray(seen, gate_held);

  const auto count = [&](auto is) {
    return static_cast<std::size_t>(std::count_if(seen.body.begin(), seen.body.end(), is));
  };
  const std::size_t in_graphs = count([](const operation& op) { return op.graph_node != 0; });
  call.on_stream = count([&](const operation& op) { return op.stream == seen.own.back().stream; });
  call.only_graphs = in_graphs != 0 && in_graphs == call.operations;
  // A traced graph is slow to start.
  call.hidden_work = gate_held && in_graphs == 0 && unaccounted_time(seen) > longest_hand_over;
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

  const nanoseconds least_work =
      timeout ? emptiness_bound(gpu.overheads().of_one_call(flush_mode::none)) : nanoseconds{};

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
