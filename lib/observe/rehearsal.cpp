#include "observe/rehearsal.hpp"

#include "observe/method.hpp"
#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <map>

namespace bench::detail {
namespace {

using namespace thresholds;

bool held_up(const observed_call& call) { return call.gate_expired || call.blocking_call; }
bool one_stream(const observed_call& call) { return call.on_stream == call.operations; }

/// What the operations of a later call took in the first one. A first call may also set things up,
/// or try many configurations, so each operation is matched with the quickest of its name.
nanoseconds time_in_first_call(const observed_call& later, const observed_call& first) {
  std::map<std::string_view, nanoseconds> quickest;
  for (const auto& [name, time] : first.durations) {
    nanoseconds& known = quickest.try_emplace(name, time).first->second;
    known = std::min(known, time);
  }
  nanoseconds total{};
  for (const auto& [name, time] : later.durations) total += quickest[name];
  return total;
}

std::optional<nanoseconds> vanished_work(const observed_call& later, const observed_call& first) {
  nanoseconds now{};
  for (const auto& operation : later.durations) now += operation.second;
  const nanoseconds then = time_in_first_call(later, first);
  const bool vanished = then > first_call_factor * now && then > now + batch_target / 4;
  return vanished ? std::optional{then} : std::nullopt;
}

class rehearsal {
 public:
  rehearsal(const context& ctx, case_workload& work)
      : context_{ctx}, work_{work}, profile_{work.profile()} {}

  void run() {
    // The first call is never gated, because it may load modules, which waits for the device.
    const observed_call first = observe(std::nullopt);
    work_.check();

    const observed_call call = first_is_enough(first) ? first : observe_steady_state(first);
    if (call.queued_nothing()) {
      throw failure{failure_cause::no_work,
                    "the body queues no GPU work; to time host code, register it with .cpu()"};
    }
    record(call);
    profile_.first_call_only = vanished_work(call, first);
  }

 private:
  observed_call observe(gate_timeout gate) {
    context_.throw_if_cancelled();
    case_resources& resources = *work_.setup().resources;
    resources.take_memory_use();
    auto call = context_.gpu->observe(work_, profile_.serialised_by ? std::nullopt : gate, 1);
    profile_.memory = resources.take_memory_use();
    last_waited_ = call.blocking_call.has_value();
    return call;
  }

  /// A call that waits sits out the gate's whole time-out, so the gate stays open for as long as
  /// the calls can be seen to wait without it.
  observed_call observe_next() {
    if (last_waited_) {
      observed_call call = observe(std::nullopt);
      if (call.blocking_call) return call;
    }
    return observe(timeout_);
  }

  [[nodiscard]] bool outlasts(const observed_call& call, double share_of_budget) const {
    return call.gpu_time > std::max(share_of_budget * context_.config.timeout, slow_call);
  }

  /// A call that outlasts the budget is not made again just to be watched, unless it might race the
  /// gate, or it waited. A first call that tunes itself waits, and says nothing of the later ones.
  [[nodiscard]] bool first_is_enough(const observed_call& first) const {
    return outlasts(first, 1) && !first.stray && !first.blocking_call && one_stream(first);
  }

  observed_call observe_steady_state(const observed_call& first) {
    // A first call's host time may be mostly start-up, so only some of it is believed.
    timeout_ = gate_timeout_for(std::min(first.host_time, slow_call));
    observed_call call = observe_until_sure(first);

    const bool costly = outlasts(call, budget_share);
    const bool elsewhere = call.on_stream == 0 && call.operations != 0 && !call.only_graphs;
    if (call.stray || (elsewhere && !costly)) call = try_other_streams(call, first);

    // A body with several streams may use them in turn, and join only some.
    const bool several_streams = !(one_stream(first) && one_stream(call)) && !call.only_graphs;
    for (std::size_t i = 0; several_streams && i <= repeatedly; ++i) {
      if (call.stray || held_up(call) || call.gpu_time > slow_call) break;
      call.stray = observe_next().stray;
    }
    return call;
  }

  /// A wait counts only if it is declared or happens twice. One may be a late module load, or a
  /// descheduled host. The same goes for a host so slow that it would keep the batches small.
  observed_call observe_until_sure(const observed_call& first) {
    observed_call call = observe_next();
    const bool costly = outlasts(call, budget_share);
    const bool surely_waits =
        call.blocking_call && (profile_.declares_waits || (costly && first.blocking_call));
    const bool slow_to_queue = call.host_time > doubtful_host_time && call.gpu_time < long_call;
    const bool doubtful =
        held_up(call) || slow_to_queue || call.hidden_work || (call.stray && !call.traced);
    return doubtful && !surely_waits ? observe_again(call) : call;
  }

  observed_call observe_again(const observed_call& earlier) {
    const bool host_was_slow = earlier.gate_expired && !earlier.blocking_call;
    if (host_was_slow) timeout_ = gate_timeout_for(earlier.host_time);
    observed_call call = observe_next();
    // A host that is merely slow does not get a quarter slower when the gate stays shut for longer.
    waits_unseen_ = host_was_slow && call.gate_expired && call.host_time > 1.25 * earlier.host_time;
    return call;
  }

  /// Work that is all on a default stream, or on a stream that the body made for itself, is timed
  /// with the timer on that stream too.
  observed_call try_other_streams(const observed_call& original, const observed_call& first) {
    const std::vector<cudaStream_t> defaults = context_.gpu->default_streams();
    std::vector<cudaStream_t> streams = defaults;
    const auto own = original.only_stream;
    if (own && (own == first.only_stream || own == observe_next().only_stream)) {
      streams.insert(streams.begin(), *own);
    }

    for (cudaStream_t stream : streams) {
      profile_.other_stream = stream;
      observed_call call = observe_until_sure(first);
      if (call.stray || !(original.stray || one_stream(call))) continue;
      // A host that is merely slow takes no longer when the gate moves to the body's stream.
      waits_unseen_ |= call.host_time > original.host_time + timeout_ / 2;
      profile_.on_default_stream = std::count(defaults.begin(), defaults.end(), stream) != 0;
      return call;
    }
    profile_.other_stream.reset();
    return original;
  }

  void record(const observed_call& call) {
    profile_.host_time = call.host_time;
    if (call.traced) profile_.operations = call.operations;
    profile_.busy_time = call.gpu_time;
    profile_.blocking_call = call.blocking_call;
    profile_.stray = call.stray;
    profile_.hidden_work = call.hidden_work;
    profile_.launches_graph = call.only_graphs;
    profile_.overlaps_previous = call.overlaps_previous;
    // The hand-over is worth measuring only where it could exceed the precision.
    profile_.slow_hand_over =
        call.slow_hand_over &&
        context_.config.precision_percent / 100 * call.gpu_time < longest_hand_over;
    profile_.host_copy_at_end =
        call.host_copy_at_end && slow_call_share * call.gpu_time < longest_hand_over;
    profile_.oldest_architecture = call.oldest_architecture;

    const bool waits_in_silence = call.gate_expired && (waits_unseen_ || profile_.declares_waits);
    if (call.queue_full) {
      profile_.obstacle = gate_obstacle::queue_full;
    } else if (call.blocking_call || waits_in_silence) {
      profile_.obstacle = gate_obstacle::host_sync;
    } else if (call.gate_expired) {
      profile_.obstacle = gate_obstacle::slow_host;
    }
  }

  const context& context_;
  case_workload& work_;
  body_profile& profile_;
  seconds timeout_{};
  bool last_waited_ = false;
  bool waits_unseen_ = false;  ///< it waits on a flag or a future, or tracing cannot name the call
};

}  // namespace

void rehearse(const context& ctx, case_workload& work) {
  body_profile& profile = work.profile();
  if (ctx.gpu) {
    rehearsal{ctx, work}.run();
  } else {
    work.run_untimed(1);
    work.check();
  }
  profile.rehearsed = true;
}

void call_unrehearsed(const context& ctx, case_workload& work, const body_profile& model) {
  if (model.obstacle || model.stray || model.other_stream || model.launches_graph ||
      model.slow_hand_over) {
    return rehearse(ctx, work);
  }
  ctx.throw_if_cancelled();
  body_profile& profile = work.profile();
  profile.called = true;
  profile.host_time = model.host_time;
  profile.overlaps_previous = model.overlaps_previous;
  if (!ctx.gpu) return work.run_untimed(1);
  // The events also hold the host's time, which in a first call includes loading modules.
  const observed_call first = ctx.gpu->glance(work);
  profile.unwatched_first_call = first.gpu_time - first.host_time;
}

void judge_first_call(body_profile& profile, const std::vector<double>& calls_ns,
                      std::size_t batch) {
  const nanoseconds mean{mean_of(calls_ns).value};
  // Without a trace the time may hold one-off work too, so the margin is wider.
  if (profile.unwatched_first_call > first_call_factor * mean + batch_target) {
    profile.first_call_only = profile.unwatched_first_call;
  }
  if (!profile.first_call_only) return;
  const auto [least, most] = std::minmax_element(calls_ns.begin(), calls_ns.end());
  const nanoseconds slowest_call{(*most - *least) * static_cast<double>(batch)};
  if (2 * slowest_call > *profile.first_call_only ||
      first_call_factor * mean > *profile.first_call_only) {
    profile.first_call_only.reset();
  }
}

}  // namespace bench::detail
