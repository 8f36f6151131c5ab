#include "sample/sample_source.hpp"

#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {

sample_source::sample_source(const context& ctx, case_workload& work, backend& chosen)
    : context_{&ctx},
      work_{&work},
      backend_{&chosen},
      stream_{work.stream()},
      flushed_{chosen.traits().flushed && ctx.config.flush != flush_mode::none},
      method_{choose_method(work.profile(), chosen.traits())},
      batch_{method_, work.profile(), ctx.config.timeout},
      guard_{method_.check_drained} {
  if (method_.refusal) refuse(*method_.refusal, work.profile(), chosen.traits().captured);
  sampler_ = chosen.open(work);
  if (!sampler_) throw error{"the backend opened no sampler"};
}

void sample_source::warm_up() {
  const seconds start = context_->host.now();
  const auto elapsed = [&] { return context_->host.now() - start; };
  for (std::size_t calls = 1; elapsed() < context_->config.warm_up;) {
    load(calls);
    if (elapsed() < thresholds::budget_share * context_->config.warm_up / 2) calls *= 2;
  }
}

bool sample_source::follow_profile() {
  const method chosen = choose_method(work_->profile(), backend_->traits());
  const auto essentials = [](const method& m) {
    return std::tuple{m.refusal, m.gated, m.replayed, m.differenced, m.own_overhead};
  };
  if (essentials(chosen) == essentials(method_) && work_->stream() == stream_) {
    method_ = chosen;
    return false;
  }
  *this = sample_source{*context_, *work_, *backend_};
  return true;
}

void sample_source::tune(bool keep_pilot) {
  if (method_.own_overhead && sampler_->overhead(1))
    hand_over_ = context_->gpu->hand_over(*work_, backend_->traits(), gate());
  recalibrate();
  for (bool settled = false; !settled;) {
    const seconds start = context_->host.now();
    const auto pilot = sample();
    if (!pilot) continue;
    if (keep_pilot || context_->host.now() - start > thresholds::long_call) kept_pilot_ = pilot;
    const std::size_t before = batch();
    settled = batch_.take_pilot(nanoseconds{pilot->ns});
    if (batch() != before) recalibrate();
  }
  changed_ = false;
}

std::optional<reading> sample_source::take() {
  if (kept_pilot_) return std::exchange(kept_pilot_, std::nullopt);
  const auto taken = sample();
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
  // It makes one call or two, spaced by the golden ratio. No period of the body keeps step with
  // that, so a body that cycles through its inputs is timed on each of them equally often.
  const auto extra_calls = [](std::size_t n) {
    return std::floor(0.6180339887 * static_cast<double>(n));
  };
  ++rewarmings_;
  load(extra_calls(rewarmings_) == extra_calls(rewarmings_ - 1) ? 1 : 2);
}

void sample_source::shift_launch_phase(std::size_t launches) {
  if (!context_->gpu || work_->profile().serialised_by) return;
  context_->gpu->shift_launch_phase(work_->stream(), launches);
  if (method_.host_timed) work_->synchronize();
}

double sample_source::tick_ns() const {
  if (method_.host_timed || !context_->gpu) return 0;
  return context_->gpu->timer_tick().count() / static_cast<double>(batch());
}

double sample_source::resolution_ns() const {
  constexpr double phase_swing_ns = 1000;
  return tick_ns() + phase_swing_ns / static_cast<double>(batch());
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
  kept_pilot_.reset();
  overhead_ = ungated() || method_.differenced ? std::nullopt : sampler_->overhead(batch());
  if (overhead_ && hand_over_) {
    overhead_->time += hand_over_->time;
    overhead_->uncertainty =
        nanoseconds{std::hypot(overhead_->uncertainty.count(), hand_over_->uncertainty.count())};
  }
  changed_ = true;
}

gate_timeout sample_source::gate() const {
  if (!method_.gated) return std::nullopt;
  const double calls = method_.replayed ? 1 : static_cast<double>(calls_per_sample());
  return gate_timeout_for(calls * work_->profile().host_time);
}

nanoseconds sample_source::plain_overhead() const {
  return overhead_.value().time - hand_over_.value_or(timer_overhead{}).time;
}

std::optional<reading> sample_source::sample() {
  context_->throw_if_cancelled();
  device* const gpu = context_->gpu;
  if (gpu) gpu->begin_sample(gate());
  nanoseconds raw = sampler_->sample(batch());
  if (method_.differenced) raw = std::max(sampler_->sample(2 * batch()) - raw, nanoseconds{});
  const sample_conditions seen = gpu ? gpu->end_sample() : sample_conditions{};

  const bool empty = seen.gated && overhead_ &&
                     raw.count() + tick_ns() * static_cast<double>(batch()) <
                         thresholds::empty_share * plain_overhead().count();
  const auto verdict = guard_.judge(seen, empty, gate().value_or(seconds{}));
  if (verdict != sample_guard::verdict::keep) {
    if (!work_->profile().rehearsed) throw needs_rehearsal{};
    ++discarded_;
    act_on(verdict);
    return std::nullopt;
  }
  if (!std::isfinite(raw.count()) || raw.count() < 0) {
    throw error{"the backend returned " + std::to_string(raw.count()) + " ns as a sample"};
  }
  last_was_gated_ = seen.gated;
  largest_kept_batch_ = std::max(largest_kept_batch_, batch());
  // A sample is at least a nanosecond long, so that a time is never zero or less.
  const nanoseconds net = std::max(overhead_ ? raw - overhead_->time : raw, nanoseconds{1});
  return reading{net.count() / static_cast<double>(batch()), seen.sm_clock_mhz};
}

void sample_source::act_on(sample_guard::verdict verdict) {
  using action = sample_guard::verdict;
  if (verdict == action::look_for_stray_work) return look_for_stray_work();
  const std::size_t before = batch();
  if (verdict == action::shrink_batch) batch_.shrink();
  const bool never_fitted = before > largest_kept_batch_ && batch() >= thresholds::shortest_queue;
  if (batch() != before && never_fitted) guard_.blame_batch_size();
  if (verdict == action::give_up_gate) method_.gated = method_.differenced = false;
  if (verdict == action::give_up_gate || batch() != before) recalibrate();
}

/// The device has seemed busy after several samples. Only watching the body can tell whether that
/// is its work, or the host's jitter.
void sample_source::look_for_stray_work() {
  const seconds deadline =
      context_->host.now() + thresholds::budget_share * context_->config.timeout;
  const std::size_t calls = std::min(batch(), thresholds::largest_gpu_batch);
  bool idle = true;
  for (std::size_t watched = 0; watched < guard_.samples_to_watch(); ++watched) {
    if (watched >= thresholds::repeatedly && context_->host.now() > deadline) break;
    const observed_call call = context_->gpu->observe(*work_, gate(), calls);
    if (call.stray && guard_.strays_habitually()) throw stray_work_failure(*call.stray);
    if (call.stray) return guard_.settle_stray_work(true);
    idle = idle && call.queued_nothing();
  }
  if (idle) {
    throw failure{failure_cause::no_work, "the body queues no GPU work after its first calls"};
  }
  guard_.settle_stray_work(false);
}

void sample_source::describe(result& r) {
  const body_profile& body = work_->profile();
  r.batch = batch();
  r.gated = last_was_gated_;
  r.isolated = body.isolated;
  r.operation_count = body.operations;
  r.memory = body.memory;
  r.discarded_samples = discarded_;

  std::vector<warning> found;
  for (const reason caveat : method_.caveats) found.push_back(warnings::explain(caveat, body));
  if (!batch_.covers_rotation()) found.push_back(warnings::rotation_short());
  r.warnings.insert(r.warnings.begin(), found.begin(), found.end());
  guard_.add_warnings(r.warnings);
  if (batch() == thresholds::largest_host_batch) r.warnings.push_back(warnings::optimised_away());
  if (overhead_) {
    const double per_call = overhead_->time.count() / static_cast<double>(batch());
    r.calibration = {r.time_ns->estimate + per_call, per_call, systematic_ns()};
    if (r.time_ns->estimate < per_call / 2) r.warnings.push_back(warnings::timer_floor());
  }
}

}  // namespace bench::detail
