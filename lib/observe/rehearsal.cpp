#include "observe/rehearsal.hpp"

#include "contest/claim.hpp"
#include "observe/method.hpp"
#include "observe/probes.hpp"
#include "platform/launch_phases.hpp"
#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

using namespace thresholds;

premises premises_of(const context& ctx, case_workload& work) {
  const body_profile& body = work.profile();
  const observer& watcher = ctx.gpu->observer();
  premises given;
  // Ranks that share a GPU take turns on it between events, which looks like work.
  const bool takes_turns = work.ranks().joined() && ctx.gpu->read_telemetry().shared;
  given.sees_every_stream = watcher.sees_every_stream() && !takes_turns;
  given.traces_freely = watcher.traces_freely();
  given.serialised = body.serialised_by.has_value();
  given.declares_waits = body.declares_waits;
  given.to_be_captured = body.to_be_captured && !takes_turns;
  given.timeout = ctx.config.timeout;
  given.patience = other_thread_patience;
  return given;
}

observation observe(const context& ctx, case_workload& work, const probe& asked) {
  ctx.throw_if_cancelled();
  case_resources& resources = *work.setup().resources;
  resources.take_memory_use();
  work.profile().other_stream = asked.stream;
  observation seen = work.observe(asked);
  work.profile().watched |= asked.linger >= other_thread_patience;
  const auto used = resources.take_memory_use();
  if (asked.calls == 1 && !asked.captured) work.profile().memory = used;
  return seen;
}

conclusion observe_until_sure(const context& ctx, case_workload& work, const premises& given,
                              observations& seen) {
  while (const auto asked = next_probe(given, seen)) seen.push_back(observe(ctx, work, *asked));
  return conclude(given, seen);
}

bool copy_hand_over_matters(seconds call) { return slow_call_share * call < longest_hand_over; }

bool wanders(const result& r) {
  const settings usual;
  const timing& time = r.time_ns.value();
  const double precision =
      std::max(usual.precision_percent / 100 * time.estimate, usual.precision_floor.count());
  const double excess = (time.ci_high.value_or(time.estimate) - time.estimate) / precision;
  return r.sample_count >= fewest_blocks * launch_phases::block &&
         static_cast<double>(r.sample_count) * excess * excess >= doubtful_sample_count;
}

void fill_in(body_profile& profile, const conclusion& found, const settings& config) {
  const observation& call = *found.typical;
  static_cast<stream_use&>(profile) = found;
  profile.gpu_time = call.gpu_time;
  profile.host_time = call.host_time;
  profile.obstacle = found.obstacle;
  profile.other_stream = found.other_stream;
  profile.on_default_stream = found.on_default_stream;

  traced_call& trace = profile.trace = call.trace.value_or(traced_call{});
  if (found.obstructed && found.obstructed->trace) {
    trace.blocking_call = found.obstructed->trace->blocking_call;
    trace.queue_full_at = found.obstructed->trace->queue_full_at;
  }
  trace.slow_hand_over &= config.precision_percent / 100 * call.gpu_time < longest_hand_over;
  trace.host_copy_at_end &= copy_hand_over_matters(call.gpu_time);
}

/// This follows a body's first call, in which, or in whose check, there may be a collective.
void check_first_call(case_workload& work) {
  work.ranks().notice();
  work.check();
  work.ranks().notice();
}

/// A body that only launches code of a known runtime runs where that runtime's others did, and one
/// call there shows whether the gate can hold it. Returns whether it needs no more watching.
bool recognise(const context& ctx, case_workload& work, const premises& given,
               const observation& first, const known_runtime& known) {
  if (first.asked.traced || given.serialised || given.to_be_captured || work.ranks().joined() ||
      !work.framework()->only_launches()) {
    return false;
  }
  probe asked{{gate_timeout_for(std::min(first.host_time, slow_call)), reach::holds_all}};
  asked.stream = known.stream;
  if (first.gpu_time > other_thread_patience) asked.linger = other_thread_patience;
  const observation call = observe(ctx, work, asked);
  if (call.empty || call.gate_expired || call.other_work) return false;
  // Measuring the hand-over takes a trace.
  if (known.hand_over.uncertainty > ctx.enough_for(call.gpu_time)) return false;

  body_profile& profile = work.profile();
  profile.streams = asked.streams;
  profile.gpu_time = call.gpu_time;
  profile.host_time = call.host_time;
  profile.trace.slow_hand_over = known.hand_over.time > known.hand_over.uncertainty;
  return true;
}

void rehearse_on_gpu(const context& ctx, case_workload& work) {
  body_profile& profile = work.profile();
  observations seen{observe(ctx, work, *next_probe(premises_of(ctx, work), {}))};
  check_first_call(work);
  const premises given = premises_of(ctx, work);

  auto& runtimes = ctx.gpu->known_runtimes();
  profile.runtime = work.framework() ? work.framework()->runtime() : 0;
  const auto known = runtimes.find(profile.runtime);
  if (known != runtimes.end() && recognise(ctx, work, given, seen.front(), known->second)) return;

  const conclusion found = observe_until_sure(ctx, work, given, seen);
  if (found.no_work && found.streams != reach::joins_all && !found.typical->trace) {
    throw failure{failure_cause::no_work,
                  "the body queues no GPU work on its stream, and the others cannot be watched"};
  }
  if (found.no_work) {
    throw failure{failure_cause::no_work,
                  "the body queues no GPU work; host code is timed with the cpu backend"};
  }
  fill_in(profile, found, ctx.config);
  if (!profile.called) profile.first_call = first_call_time(seen.front(), *found.typical);
  if (profile.runtime != 0 && profile.other_stream && profile.streams == reach::holds_all &&
      !profile.trace.several_streams) {
    runtimes[profile.runtime].stream = *profile.other_stream;
  }
}

}  // namespace

void check_before_any_call(std::deque<case_workload>& variants) {
  using verdict = body_profile::early_verdict;
  std::optional<bool> shared_passes;
  for (case_workload& work : variants) {
    if (!work.has_check() || work.rejected()) continue;
    try {
      if (!work.has_own_check() && !shared_passes) shared_passes = work.passes_without_call();
      const bool passes = work.has_own_check() ? work.passes_without_call() : *shared_passes;
      work.profile().before_any_call = passes ? verdict::passed : verdict::failed;
    } catch (...) {
      work.rejected() = work.diagnose_own();
    }
  }
}

void rehearse(const context& ctx, case_workload& work) {
  if (work.profile().before_any_call == body_profile::early_verdict::failed)
    work.require_cleared_output();
  if (ctx.gpu) {
    rehearse_on_gpu(ctx, work);
  } else {
    work.run_untimed(1);
    check_first_call(work);
  }
  work.profile().rehearsed = true;
}

void call_unrehearsed(const context& ctx, case_workload& work, const body_profile& model) {
  if (model.obstacle || model.stray || model.other_stream || model.trace.graph_launches != 0 ||
      model.trace.slow_hand_over) {
    return rehearse(ctx, work);
  }
  // Later on, there would be no telling whether such a check had passed on its own output.
  if (work.has_own_check()) return rehearse(ctx, work);
  ctx.throw_if_cancelled();
  body_profile& profile = work.profile();
  static_cast<stream_use&>(profile) = model;
  profile.called = true;
  profile.host_time = model.host_time;
  profile.trace.overlaps_previous = model.trace.overlaps_previous;
  if (ctx.gpu) {
    const observation first = observe(ctx, work, probe{{std::nullopt, model.streams}});
    profile.first_call = first_call_time(first, {});
  } else {
    work.run_untimed(1);
  }
  work.ranks().notice();
}

bool watch_again(const context& ctx, case_workload& work, const suspect_samples& samples) {
  body_profile& profile = work.profile();
  premises given = premises_of(ctx, work);
  given.to_be_captured = given.may_move = false;
  given.stream = profile.other_stream;
  given.calls = samples.taken_as.calls;

  probe asked = samples.taken_as;
  asked.stream = given.stream;
  asked.traced = asked.streams != reach::joins_all;
  const seconds start = ctx.host.now();
  bool idle = true;
  for (std::size_t watched = 0; watched < awaited_occurrences * samples.one_in; ++watched) {
    if (watched >= repeatedly && ctx.host.now() > start + budget_share * ctx.config.timeout) break;
    const observation call = observe(ctx, work, asked);
    idle = idle && call.empty;
    const bool left = call.trace ? call.trace->stray.has_value() : call.work_left;
    if (!left && !call.other_work) continue;

    const seconds apart = std::max(samples.apart, ctx.host.now() - start);
    given.patience = std::clamp(2 * apart, other_thread_patience, slow_call);
    // It stands for the first call, for the samples that raised the doubt, and for itself.
    observations seen(3, call);
    const conclusion found = observe_until_sure(ctx, work, given, seen);
    static_cast<stream_use&>(profile) = found;
    return found.stray || found.streams != asked.streams || found.other_threads;
  }
  if (idle) {
    throw failure{failure_cause::no_work, "the body queues no GPU work after its first calls"};
  }
  // Probes do not flush L2, and so may never see what cold samples keep showing.
  if (!samples.habitual || asked.streams != reach::joins_all || profile.stray) return false;
  profile.stray = {"work", false, true};
  return true;
}

bool look_for_host_copy(const context& ctx, case_workload& work, const result& timed) try {
  body_profile& profile = work.profile();
  if (!timed.gated || profile.trace.operations != 0 || !wanders(timed) || ctx.config.samples ||
      !copy_hand_over_matters(nanoseconds{timed.time_ns->estimate})) {
    return false;
  }
  probe asked{{std::nullopt, profile.streams}};
  asked.traced = true;
  asked.stream = profile.other_stream;
  const observation call = observe(ctx, work, asked);
  if (call.trace && call.trace->host_copy_at_end) profile.trace = *call.trace;
  return profile.trace.host_copy_at_end;
} catch (...) {
  diagnose(ctx);  // If the body is at fault, its next call will show that.
  return false;
}

/// If each call hands work to another thread, that work comes at the intervals of the calls,
/// however late. So the wait need only outlast the longest of those. Slow calls may be the work of
/// a thread that launches seldom, and then the wait is a whole one.
bool look_for_other_threads(const context& ctx, case_workload& work, const result& timed) {
  const body_profile& profile = work.profile();
  if (profile.watched || profile.obstacle || profile.serialised_by || !is_fully_measured(timed) ||
      ctx.gpu->observer().traces_freely()) {
    return false;
  }
  const scoped_range range{ctx.host, "other threads"};
  probe asked{{gate_timeout_for(profile.host_time), profile.streams}};
  asked.stream = profile.other_stream;
  asked.linger = timed.slow_calls ? other_thread_patience : work.longest_recent_pause();
  const observation call = observe(ctx, work, asked);
  return call.other_work && !call.work_left;
}

void judge_first_call(body_profile& profile, const std::vector<double>& calls_ns,
                      std::size_t batch) {
  const nanoseconds mean{mean_of(calls_ns).value};
  const auto [least, most] = std::minmax_element(calls_ns.begin(), calls_ns.end());
  const nanoseconds slowest_call{(*most - *least) * static_cast<double>(batch)};
  profile.first_call_only =
      profile.first_call >
      std::max<nanoseconds>(first_call_factor * mean + batch_target, 2 * slowest_call);
}

}  // namespace bench::detail
