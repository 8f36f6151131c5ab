#include "sample/side_samples.hpp"

#include "contest/claim.hpp"
#include "platform/launch_phases.hpp"
#include "platform/thresholds.hpp"
#include "sample/candidate.hpp"
#include "stats/estimate.hpp"
#include "stats/stopping.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

using namespace thresholds;

/// Each block of a hand-over's samples starts a recording, which takes milliseconds.
constexpr std::size_t most_blocks = 3;

/// A sample of some calls. None if the gate keeps expiring, or the tracer fails.
std::optional<sample_control::plain_sample> take(const timed_body& body, sampler& by,
                                                 std::size_t calls, std::size_t padding = 0) try {
  body.ctx.throw_if_cancelled();
  return body.ctx.gpu->control().take(body.work.stream(), padding, body.plan, [&] {
    // Only the backend's own sampler is open on the other ranks.
    return &by == &body.events ? slowest(body.work.sample(by, body.plan, calls)) : by.sample(calls);
  });
} catch (const failure& e) {
  if (e.cause != failure_cause::tracing) throw;
  return std::nullopt;
}

std::unique_ptr<sampler> open_traced(const timed_body& body, observer::traced_time which) {
  return body.ctx.gpu->observer().open_traced(body.work, body.flushed, which);
}

std::optional<timer_overhead> measure_hand_over(const timed_body& body) {
  const context& ctx = body.ctx;
  const scoped_range range{ctx.host, "calibration"};
  const seconds deadline = ctx.host.now() + budget_share * ctx.config.timeout;
  launch_phases phases{0};
  const auto add_block = [&](series& times, sampler* by) {
    for (std::size_t round = 0; round < launch_phases::block; ++round) {
      const auto taken = by ? take(body, *by, 1, phases.padding(round)) : std::nullopt;
      if (!taken || ctx.host.now() > deadline) return false;
      times.add({taken->time.count(), {}, taken->seen.launch}, times.size());
    }
    return true;
  };

  const nanoseconds plain_overhead = body.events.overhead(1).value().time;
  series by_events;
  by_events.tick_ns = ctx.gpu->control().timer_tick().count();
  series by_timestamps = by_events;
  std::optional<timer_overhead> found;
  for (std::size_t blocks = 0; blocks < most_blocks; ++blocks) {
    if (!add_block(by_timestamps, open_traced(body, observer::traced_time::span).get())) break;
    if (!add_block(by_events, &body.events)) break;
    // Tracing widens the gaps within a call, so for several operations this errs on the low side.
    const estimate longer = by_events.located();
    const estimate shorter = by_timestamps.located();
    const nanoseconds added = nanoseconds{longer.value - shorter.value} - plain_overhead;
    found = {std::min<nanoseconds>(added, longest_hand_over),
             nanoseconds{std::hypot(*longer.half_width, *shorter.half_width)}};
    if (found->uncertainty <= ctx.precision_of(nanoseconds{shorter.value})) break;
  }
  return found;
}

}  // namespace

bool calls_overlap(const timed_body& body, nanoseconds alone, std::size_t calls) {
  bool spoiled = false;
  const auto time = [&](std::size_t count) {
    const nanoseconds overhead = body.events.overhead(count).value().time;
    const auto raw = spoiled ? std::nullopt : take(body, body.events, count);
    spoiled = !raw;
    return raw ? raw->time - overhead : nanoseconds{};
  };
  const nanoseconds noise = phase_swing + body.ctx.gpu->control().timer_tick();
  // The quickest single call stands against the slowest batch, and the last round has a long run of
  // them. So neither a warm-up nor a cycle of slow calls can pass for an overlap.
  const std::size_t many = std::max<std::size_t>(calls, 2);
  nanoseconds batch{};
  for (const std::size_t singles : {std::size_t{0}, repeatedly, launch_phases::block}) {
    for (std::size_t i = 0; i < singles; ++i) alone = std::min(alone, time(1));
    batch = std::max(batch, time(many));
    const nanoseconds one_more = (batch - alone) / static_cast<double>(many - 1);
    const nanoseconds matters = static_cast<double>(calls) * body.ctx.precision_of(alone);
    if (spoiled || alone - one_more < std::max(matters, noise)) return false;
  }
  return true;
}

std::optional<timer_overhead> find_hand_over(const timed_body& body) {
  const body_profile& profile = body.work.profile();
  auto& runtimes = body.ctx.gpu->known_runtimes();
  const auto known = runtimes.find(profile.runtime);
  timer_overhead* const kept = known == runtimes.end() ? nullptr : &known->second.hand_over;
  const bool serves = kept && kept->uncertainty <= body.ctx.enough_for(profile.gpu_time);
  const auto found = serves ? *kept : measure_hand_over(body);
  if (!found) return std::nullopt;
  if (kept && profile.trace.operations == 1 && found->uncertainty < kept->uncertainty)
    *kept = *found;
  return found->time > found->uncertainty ? found : std::nullopt;
}

std::optional<interval> measure_busy_time(const timed_body& body, const timing& whole) {
  const context& ctx = body.ctx;
  // A body that has never been logged may launch a graph, which recording would harm.
  if (body.work.profile().trace.operations == 0) return std::nullopt;
  const auto traced = open_traced(body, observer::traced_time::busy);
  if (!traced) return std::nullopt;

  const seconds start = ctx.host.now();
  const sample_layout layout{ctx.gpu->control().timer_tick().count()};
  settings precise;  // The user's own count or rule is for the samples of the whole time.
  precise.precision_percent = ctx.config.precision_percent;
  precise.precision_floor = ctx.config.precision_floor;
  stopping rule{precise, 0};
  std::vector<double> busy_ns;
  const auto has_enough = [&] {
    const seconds spent = ctx.host.now() - start;
    return spent > (busy_ns.size() < repeatedly ? slow_call : ungated_patience) ||
           rule.check(busy_ns, spent, layout);
  };
  do {
    const auto taken = take(body, *traced, 1);
    if (!taken) return std::nullopt;
    busy_ns.push_back(taken->time.count());
  } while (!has_enough());

  interval busy = summarize(busy_ns, 0, layout);
  if (busy.estimate <= 0) return std::nullopt;
  if (!busy.ci_high && whole.ci_high && whole.stddev) {
    // A slow call is traced just once, and its GPU time varies no more than its whole time does.
    const double half_width = std::max(*whole.ci_high - whole.estimate, 2 * *whole.stddev);
    busy.ci_low = lower_end(busy.estimate, half_width);
    busy.ci_high = busy.estimate + half_width;
  }
  return busy;
}

nanoseconds measure_host_time(const context& ctx, case_workload& work, const result& timed) {
  const nanoseconds call{timed.time_ns->estimate};
  const body_profile& body = work.profile();
  const bool queues_long = body.obstacle != gate_obstacle::host_sync && 10 * body.host_time > call;
  observer& watcher = ctx.gpu->observer();
  const bool may_be_rough = is_beaten(timed) && !body.to_be_captured && !watcher.traces_freely();
  if (may_be_rough || (call > slow_call && !queues_long)) return work.latest_host_time();

  const scoped_range range{ctx.host, "host time"};
  // Every case in a worker needs the tracer, and attaching it again would outlast a short one.
  // Idle, it adds little to a launch, unless that is a graph's.
  if (!watcher.in_worker() || body.trace.graph_launches != 0 || body.host_time > doubtful_host_time)
    watcher.detach_tracer();

  // A call by itself is slower to queue than one of a loop, and the host's noise only ever adds.
  const bool brief = !is_fully_measured(timed) || ctx.config.timeout < slow_call ||
                     call > (queues_long ? slow_call : long_call);
  nanoseconds least = nanoseconds::max();
  for (std::size_t loop = 0, calls = 1; loop < (brief ? 1 : repeatedly); ++loop) {
    ctx.throw_if_cancelled();
    work.run_untimed(calls);
    work.synchronize();
    least = std::min<nanoseconds>(least, work.latest_host_time());
    const double fit = batch_target / std::max({call, least, phase_swing});
    calls = std::max<std::size_t>(static_cast<std::size_t>(fit), 1);
  }
  return least;
}

}  // namespace bench::detail
