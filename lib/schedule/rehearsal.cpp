#include "schedule/rehearsal.hpp"

#include "schedule/warnings.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// Longer than the host is usually descheduled, and short enough to lose a few times unnoticed.
constexpr seconds shortest_gate{0.02};
/// A first call's host time may be mostly start-up, or a wait. Only this much of it is believed.
constexpr seconds believed_host_time{0.05};
/// A quicker call is always rehearsed, however small the budget.
constexpr seconds slow_call{0.1};
/// A body with several streams may use them in turn, and join only some.
constexpr int calls_with_several_streams = 4;

void run_check(const subject& work) {
  const auto& check = work.around().check;
  if (check && !check()) throw error{"the check failed: the body's output is wrong"};
}

bool held_up(const observed_call& call) { return call.gate_expired || call.blocking_call; }
bool one_stream(const observed_call& call) { return call.on_stream == call.operations; }

class rehearsal {
 public:
  rehearsal(const context& where, subject& work) : gpu_{*where.gpu}, how_{where.how}, work_{work} {}

  void run() {
    // Never gated: a first call may load modules, which waits for the device.
    const observed_call first = observe(std::nullopt);
    run_check(work_);

    const observed_call call = will_do(first) ? first : observe_steady_state(first);
    if (call.queued_nothing()) {
      throw error{"the body queues no GPU work; to time host code, register it with .cpu()"};
    }
    record(call);
  }

 private:
  observed_call observe(gate_timeout gate) {
    case_resources& resources = *work_.around().resources;
    resources.take_memory_use();
    observed_call call = gpu_.observe(work_, gpu_.serialised_by() ? std::nullopt : gate);
    work_.profile().memory = resources.take_memory_use();
    return call;
  }

  /// A call that outlasts the budget is not made again just to be watched, unless it might race
  /// the gate.
  [[nodiscard]] bool will_do(const observed_call& first) const {
    return first.gpu_time > std::max(how_.timeout, slow_call) && !first.stray &&
           (one_stream(first) || first.blocking_call);
  }

  observed_call observe_steady_state(const observed_call& first) {
    timeout_ = gate_timeout_for(std::min(first.host_time, believed_host_time));
    observed_call call = observe(timeout_);
    const bool dear = call.gpu_time > std::max(how_.timeout / 4, slow_call);
    // Only a habit counts. One wait may be a late module load, or the host being descheduled.
    const bool habit_enough = dear && first.blocking_call && call.blocking_call;
    if ((held_up(call) || call.hidden_work) && !habit_enough) call = observe_again(call);

    const bool elsewhere = call.on_stream == 0 && call.operations != 0 && !call.only_graphs;
    if (call.stray || (elsewhere && !dear)) call = try_default_streams(call);

    const bool several_streams = !(one_stream(first) && one_stream(call)) && !call.only_graphs;
    for (int i = 0; several_streams && i < calls_with_several_streams; ++i) {
      if (call.stray || held_up(call) || call.gpu_time > slow_call) break;
      call.stray = observe(timeout_).stray;
    }
    return call;
  }

  observed_call observe_again(const observed_call& earlier) {
    const bool host_was_slow = earlier.gate_expired && !earlier.blocking_call;
    if (host_was_slow) timeout_ = gate_timeout_for(earlier.host_time);
    observed_call call = observe(timeout_);
    // A host that is merely slow does not get slower when the gate stays shut for longer.
    waits_unseen_ = host_was_slow && call.gate_expired && call.host_time > 1.25 * earlier.host_time;
    return call;
  }

  /// Work on a default stream is timed best, or only, with the timer on that stream too.
  observed_call try_default_streams(const observed_call& original) {
    for (cudaStream_t candidate : gpu_.default_streams()) {
      work_.profile().timed_on = candidate;
      observed_call call = observe(timeout_);
      if (!call.stray && (original.stray || one_stream(call))) return call;
    }
    work_.profile().timed_on = work_.around().stream;
    return original;
  }

  void record(const observed_call& call) {
    body_profile& profile = work_.profile();
    profile.host_time = call.host_time;
    profile.stray = call.stray;
    profile.hidden_work = call.hidden_work;
    profile.launches_graph = call.only_graphs;
    profile.oldest_architecture = call.oldest_architecture;

    if (call.queue_full) {
      profile.ungated = warnings::queue_full(call.operations);
    } else if (call.blocking_call || (call.gate_expired && waits_unseen_)) {
      profile.ungated = warnings::host_sync(call.blocking_call);
      profile.waits_for_gpu = true;
    } else if (call.gate_expired) {
      profile.ungated = warnings::slow_host();
    }
  }

  device& gpu_;
  const settings& how_;
  subject& work_;
  seconds timeout_{};
  bool waits_unseen_ = false;  ///< on a flag or a future, say, or with no tracing to name the call
};

}  // namespace

void rehearse(const context& where, subject& work) {
  if (where.gpu) return rehearsal{where, work}.run();
  work.run_untimed(1);
  run_check(work);
}

seconds gate_timeout_for(seconds host_time) {
  return std::min(shortest_gate + 2 * host_time, longest_gate);
}

}  // namespace bench::detail
