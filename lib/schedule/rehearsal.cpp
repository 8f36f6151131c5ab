#include "schedule/rehearsal.hpp"

#include "schedule/warnings.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// Longer than the host is usually descheduled, and short enough to lose a few times unnoticed.
constexpr seconds shortest_gate{0.02};
/// A quicker call is always rehearsed, however small the budget.
constexpr seconds slow_call{0.1};

void run_check(const subject& work) {
  const auto& check = work.around().check;
  if (check && !check()) throw error{"the check failed: the body's output is wrong"};
}

bool held_up(const observed_call& call) { return call.gate_expired || call.blocking_call; }

class rehearsal {
 public:
  rehearsal(const context& where, subject& work, case_resources& resources)
      : gpu_{*where.gpu}, how_{where.how}, work_{work}, resources_{resources} {}

  void run() {
    // Never gated: a first call may load modules, which waits for the device.
    observed_call call = observe(std::nullopt);
    run_check(work_);

    if (!first_call_will_do(call)) {
      call = observe_gated(call);
      // Only a habit counts. One wait may be a late module load, or the host being descheduled.
      if (held_up(call)) call = observe_gated(call);
      if (call.stray) call = try_default_streams(call);
    }
    if (call.traced && call.operations == 0) {
      throw error{"the body queues no GPU work; to time host code, register it with .cpu()"};
    }
    record(call);
  }

 private:
  observed_call observe(gate_timeout gate) {
    resources_.take_memory_use();
    observed_call call = gpu_.observe(work_, gate);
    work_.profile().memory = resources_.take_memory_use();
    return call;
  }

  observed_call observe_gated(const observed_call& earlier) {
    if (gpu_.serialised_by()) return observe(std::nullopt);
    // The time spent in a call that blocked says nothing of how long queueing takes.
    if (!earlier.gate_expired || !earlier.blocking_call) {
      timeout_ = gate_timeout_for(earlier.host_time);
    }
    return observe(timeout_);
  }

  /// A call that outlasts the budget is not made again just to be watched, unless it might race
  /// the gate.
  [[nodiscard]] bool first_call_will_do(const observed_call& call) const {
    const bool orderly = call.one_stream || call.blocking_call || !call.traced;
    return call.gpu_time > std::max(how_.timeout, slow_call) && orderly && !call.stray;
  }

  /// Work on a default stream is only stray because the timer is elsewhere: move the timer.
  observed_call try_default_streams(const observed_call& original) {
    for (cudaStream_t candidate : gpu_.default_streams()) {
      work_.profile().timed_on = candidate;
      observed_call call = observe_gated(original);
      if (!call.stray) return call;
    }
    work_.profile().timed_on = work_.around().stream;
    return original;
  }

  void record(const observed_call& call) {
    body_profile& profile = work_.profile();
    profile.host_time = call.host_time;
    profile.call_time = call.gpu_time;
    profile.stray = call.stray;
    profile.launches_graph = call.only_graphs;
    profile.oldest_architecture = call.oldest_architecture;

    if (call.queue_full) {
      profile.ungated = warnings::queue_full(call.operations);
    } else if (call.blocking_call) {
      profile.ungated = warnings::host_sync(*call.blocking_call);
      profile.waits_for_gpu = true;
    } else if (call.gate_expired && call.traced) {
      profile.ungated = warnings::slow_host();
    } else if (call.gate_expired) {
      profile.ungated = warnings::host_sync(std::nullopt);
      profile.waits_for_gpu = true;
    }
  }

  device& gpu_;
  const settings& how_;
  subject& work_;
  case_resources& resources_;
  seconds timeout_ = shortest_gate;
};

}  // namespace

void rehearse(const context& where, subject& work, case_resources* resources) {
  if (where.gpu) return rehearsal{where, work, *resources}.run();

  const seconds start = where.host.now();
  work.run_untimed(1);
  work.profile().call_time = where.host.now() - start;
  run_check(work);
}

seconds gate_timeout_for(seconds host_time) {
  return std::min(shortest_gate + 2 * host_time, longest_gate);
}

}  // namespace bench::detail
