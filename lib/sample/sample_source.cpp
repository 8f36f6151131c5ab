#include "sample/sample_source.hpp"

#include "observe/rehearsal.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"
#include "platform/untimed_calls.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// What each rank's longer sample took beyond its shorter one.
std::vector<report> less(std::vector<report> longer, const std::vector<report>& shorter) {
  for (std::size_t rank = 0; rank < longer.size(); ++rank) {
    longer[rank].time = std::max(longer[rank].time - shorter[rank].time, nanoseconds{});
    longer[rank].gate_expired |= shorter[rank].gate_expired;
  }
  return longer;
}

}  // namespace

sample_source::sample_source(const context& ctx, case_workload& work, backend& chosen)
    : context_{&ctx},
      work_{&work},
      backend_{&chosen},
      stream_{work.stream()},
      flushed_{chosen.traits().flushed && ctx.config.flush != flush_mode::none},
      method_{choose_method(work.profile(), chosen.traits())},
      batch_{method_, work.profile(), ctx.config.timeout},
      opened_at_{ctx.host.now()} {
  if (method_.refusal) refuse(*method_.refusal, work.profile(), chosen.traits().captured);
  sampler_ = work.open(chosen);
}

void sample_source::warm_up() {
  const seconds start = context_->host.now();
  const auto elapsed = [&] { return context_->host.now() - start; };
  for (std::size_t calls = 1; elapsed() < context_->config.warm_up;) {
    load(calls);
    if (elapsed() < thresholds::budget_share * context_->config.warm_up / 2) calls *= 2;
  }
}

method sample_source::choose() const {
  method chosen = choose_method(work_->profile(), backend_->traits());
  if (chosen.refusal) refuse(*chosen.refusal, work_->profile(), backend_->traits().captured);
  chosen.differenced |= overlaps_ && chosen.gated;
  return chosen;
}

bool sample_source::follow_profile() {
  const method chosen = choose();
  const auto essentials = [](const method& m) {
    return std::tuple{m.gated, m.streams, m.part, m.replayed, m.differenced, m.own_overhead};
  };
  if (essentials(chosen) == essentials(method_) && work_->stream() == stream_) {
    method_ = chosen;
    return false;
  }
  *this = sample_source{*context_, *work_, *backend_};
  return true;
}

void sample_source::tune(bool keep_pilot) {
  if (method_.own_overhead && sampler_->overhead(1)) hand_over_ = find_hand_over(body());
  recalibrate();
  for (bool settled = false; !settled;) {
    const seconds start = context_->host.now();
    const auto pilot = sample();
    if (!pilot) continue;
    if (keep_pilot || context_->host.now() - start > thresholds::long_call) kept_pilot_ = pilot;
    const std::size_t before = batch();
    settled = batch_.take_pilot(nanoseconds{pilot->ns});
    if (batch() != before) recalibrate();
    if (before == 1) look_for_overlap(nanoseconds{pilot->ns});
  }
  changed_ = false;
}

/// A trace shows dependent launch outright. Without one, the times have to.
void sample_source::look_for_overlap(nanoseconds alone) {
  if (work_->profile().trace.shows_every_operation() || method_.part != 0) return;
  const bool affordable = alone < thresholds::slow_call &&
                          (method_.replayed || batch() > 1 ||
                           work_->profile().host_time < thresholds::doubtful_host_time);
  if (!method_.gated || !method_.batched || !overhead_ || !affordable) return;
  method_.differenced = overlaps_ = calls_overlap(body(), alone, batch());
  if (overlaps_) recalibrate();
}

std::optional<reading> sample_source::take() {
  if (kept_pilot_) return std::exchange(kept_pilot_, std::nullopt);
  auto taken = sample();
  if (!taken) return std::nullopt;
  const std::size_t before = batch();
  batch_.reconsider(nanoseconds{taken->ns});
  if (batch() == before) return taken;
  recalibrate();
  return std::nullopt;
}

void sample_source::load(std::size_t calls) {
  context_->throw_if_cancelled();
  work_->run_untimed(calls);
  work_->synchronize();
}

void sample_source::rewarm() {
  const bool cold = flushed_ || work_->profile().rotation != 1;
  if (cold || batch_.call_time() >= thresholds::slow_call) return;
  load(one_or_two(++rewarmings_));
}

void sample_source::shift_launch_phase(std::size_t launches) {
  if (!context_->gpu || work_->profile().serialised_by) return;
  context_->gpu->control().shift_launch_phase(work_->stream(), launches);
  if (method_.host_timed) work_->synchronize();
}

double sample_source::tick_ns() const {
  if (method_.host_timed || !context_->gpu) return 0;
  return context_->gpu->control().timer_tick().count() / static_cast<double>(batch());
}

double sample_source::resolution_ns() const {
  return tick_ns() + thresholds::phase_swing.count() / static_cast<double>(batch());
}

nanoseconds sample_source::precision_floor() const {
  const nanoseconds floor = context_->config.precision_floor;
  if (!method_.host_timed) return floor;
  return std::min(floor, thresholds::widest_host_floor * batch_.call_time());
}

double sample_source::systematic_ns() const {
  return overhead_ ? overhead_->uncertainty.count() / static_cast<double>(batch()) : 0;
}

void sample_source::recalibrate() {
  const scoped_range range{context_->host, "calibration"};
  kept_pilot_.reset();
  overhead_ = ungated() || method_.differenced ? std::nullopt : sampler_->overhead(batch());
  if (overhead_ && hand_over_) {
    overhead_->time += hand_over_->time;
    overhead_->uncertainty =
        nanoseconds{std::hypot(overhead_->uncertainty.count(), hand_over_->uncertainty.count())};
  }
  changed_ = true;
}

sample_plan sample_source::plan() const {
  if (!method_.gated) return {std::nullopt, method_.streams};
  const double calls = method_.replayed ? 1 : static_cast<double>(calls_per_sample());
  seconds host_time = calls * work_->profile().host_time;
  if (backend_->traits().every_stream && guard_.attempts() == 0) {
    host_time += thresholds::first_recording;
  }
  return {gate_timeout_for(host_time), method_.streams, method_.part};
}

/// An idle tracer adds much to the launch of a graph, and a little to the host's time for any
/// other. Detaching it has its own cost, so where every case attaches it anyway, that little is
/// left in.
bool sample_source::minds_tracer() const {
  if (backend_->traits().every_stream || method_.part != 0 || work_->profile().tracer_in_use)
    return false;
  return work_->profile().trace.graph_launches != 0 ||
         (!method_.gated && !context_->gpu->observer().in_worker());
}

std::optional<reading> sample_source::sample() {
  context_->throw_if_cancelled();
  device* const gpu = context_->gpu;
  if (gpu && minds_tracer()) gpu->observer().detach_tracer();
  if (gpu) gpu->control().begin_sample(plan());
  std::vector<report> ranks = work_->sample(*sampler_, plan(), batch());
  if (method_.differenced) ranks = less(work_->sample(*sampler_, plan(), 2 * batch()), ranks);
  sample_conditions seen = gpu ? gpu->control().end_sample() : sample_conditions{};
  for (const report& theirs : ranks) {
    seen.gate_expired |= theirs.gate_expired;
    seen.work_left |= theirs.work_left;
  }
  const nanoseconds raw = slowest(ranks);

  const bool sees_all = method_.host_timed || backend_->traits().every_stream;
  if (!sees_all && seen.covered < reach_needed(work_->profile())) {
    refuse(reason::stray_work, work_->profile(), false);
  }
  const auto action = guard_.judge(seen, is_suspect(seen, raw), plan().gate.value_or(seconds{}));
  if (action != sample_guard::action::keep) {
    if (!work_->profile().rehearsed) throw needs_rehearsal{};
    ++discarded_;
    act_on(action, seen);
    return std::nullopt;
  }
  if (!std::isfinite(raw.count()) || raw.count() < 0) {
    throw error{"the backend returned " + std::to_string(raw.count()) + " ns as a sample"};
  }
  last_was_gated_ = seen.gated;
  largest_kept_batch_ = std::max(largest_kept_batch_, batch());
  // A sample is at least a nanosecond long, so that a time is never zero or less.
  const auto per_call = [&](nanoseconds time) {
    const nanoseconds net = std::max(overhead_ ? time - overhead_->time : time, nanoseconds{1});
    return net.count() / static_cast<double>(batch());
  };
  reading taken{per_call(raw), seen.sm_clock_mhz, seen.launch};
  if (work_->ranks().joined()) {
    for (const report& theirs : ranks) taken.ranks_ns.push_back(per_call(theirs.time));
  }
  return taken;
}

bool sample_source::is_suspect(const sample_conditions& seen, nanoseconds raw) const {
  // Work that is late on purpose cannot be told from another thread's, except by the tracer.
  const bool shared = seen.covered == reach::joins_all && seen.work_left &&
                      context_->gpu->observer().heard_other_threads();
  if (!method_.check_drained) return shared;
  if (seen.work_left || !seen.gated || !overhead_) return seen.work_left;
  const nanoseconds plain = overhead_->time - hand_over_.value_or(timer_overhead{}).time;
  return raw + context_->gpu->control().timer_tick() < thresholds::empty_share * plain;
}

void sample_source::act_on(sample_guard::action action, const sample_conditions& seen) {
  if (action == sample_guard::action::watch_again) return find_cause(seen);
  const bool give_up = action == sample_guard::action::give_up_gate;
  const std::size_t before = batch();
  if (action == sample_guard::action::shrink_batch) batch_.shrink();
  if (batch() != before && before > largest_kept_batch_) guard_.blame_batch_size();
  if (give_up) method_.gated = method_.differenced = false;
  if (give_up || batch() != before) recalibrate();
}

/// Samples have left work running. Only watching can tell whose it is, or whether there is any.
void sample_source::find_cause(const sample_conditions& seen) {
  const bool by_events = seen.covered == reach::joins_all && seen.work_left;
  const suspect_samples samples{
      {plan(), std::min(batch(), thresholds::largest_gpu_batch)},
      guard_.attempts() / guard_.suspects() + 1,
      (context_->host.now() - opened_at_) / static_cast<double>(guard_.suspects()),
      by_events && guard_.suspects() >= thresholds::repeatedly && !method_.replayed};
  if (!watch_again(*context_, *work_, samples)) {
    // The host's guess has proved worthless here. What events saw may come again.
    method_.check_drained &= by_events && guard_.suspects() < thresholds::longest_period;
    return;
  }
  const bool gated = method_.gated;
  method_ = choose();
  method_.gated &= gated;
  method_.differenced &= gated;
  recalibrate();
}

void sample_source::annotate(result& r) {
  // A replay runs the body's collectives without a call of the body, so no other rank would join
  // in.
  if (!backend_->traits().captured || !work_->ranks().joined()) sampler_->annotate(r);
}

void sample_source::describe(result& r) {
  const body_profile& body = work_->profile();
  r.batch = batch();
  r.gated = last_was_gated_;
  r.isolated = body.isolated;
  if (body.trace.shows_every_operation()) r.operation_count = body.trace.operations;
  r.memory = body.memory;
  r.discarded_samples = discarded_;

  std::vector<warning> found;
  for (const reason caveat : method_.caveats) found.push_back(warnings::explain(caveat, body));
  if (!batch_.covers_rotation()) found.push_back(warnings::rotation_short());
  r.warnings.insert(r.warnings.begin(), found.begin(), found.end());
  guard_.add_warnings(r.warnings);
  if (body.other_threads) r.warnings.push_back(warnings::other_thread());
  if (batch() == thresholds::largest_host_batch) r.warnings.push_back(warnings::optimised_away());
  if (overhead_) {
    const double per_call = overhead_->time.count() / static_cast<double>(batch());
    r.calibration = {r.time_ns->estimate + per_call, per_call, systematic_ns()};
    if (r.time_ns->estimate < per_call / 2) r.warnings.push_back(warnings::timer_floor());
  }
}

}  // namespace bench::detail
