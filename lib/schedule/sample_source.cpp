#include "schedule/sample_source.hpp"

#include "schedule/thresholds.hpp"
#include "schedule/warnings.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {

sample_source::sample_source(const context& ctx, case_workload& work, backend& chosen)
    : context_{ctx},
      work_{&work},
      flushed_{chosen.traits().flushed && ctx.config.flush != flush_mode::none},
      method_{choose_method(work.profile(), chosen.traits())},
      batch_{method_, work.profile(), ctx.config.timeout},
      guard_{method_.check_drained} {
  if (method_.refusal) refuse(*method_.refusal, work.profile(), chosen.traits().captured);
  sampler_ = chosen.open(work);
  if (!sampler_) throw error{"the backend opened no sampler"};
}

void sample_source::tune() {
  recalibrate();
  for (bool settled = false; !settled;) {
    const seconds start = context_.host.now();
    const auto pilot = sample();
    if (!pilot) continue;
    if (context_.host.now() - start > thresholds::long_call) kept_pilot_ = pilot;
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
  context_.throw_if_cancelled();
  work_->run_untimed(calls);
  work_->synchronize();
}

void sample_source::rewarm() {
  const bool cold = flushed_ || work_->profile().rotation != 1;
  if (cold || batch_.call_time() >= thresholds::slow_call) return;
  // It makes one call and two in turn, so that a body which alternates is timed on both its inputs.
  load(1 + (rewarmings_++ % 2));
}

nanoseconds sample_source::precision_floor() const {
  const nanoseconds floor = context_.config.precision_floor;
  if (!method_.host_timed) return floor;
  return std::min(floor, thresholds::widest_host_floor * batch_.call_time());
}

double sample_source::systematic_ns() const {
  return overhead_ ? overhead_->uncertainty.count() / static_cast<double>(batch()) : 0;
}

void sample_source::recalibrate() {
  kept_pilot_.reset();
  overhead_ = ungated() ? std::nullopt : sampler_->overhead(batch());
  changed_ = true;
}

gate_timeout sample_source::gate() const {
  if (!method_.gated) return std::nullopt;
  const double calls = method_.replayed ? 1 : static_cast<double>(batch());
  return gate_timeout_for(calls * work_->profile().host_time);
}

std::optional<reading> sample_source::sample() {
  context_.throw_if_cancelled();
  device* const gpu = context_.gpu;
  if (gpu) gpu->begin_sample(gate());
  const nanoseconds raw = sampler_->sample(batch());
  const sample_conditions seen = gpu ? gpu->end_sample() : sample_conditions{};

  const bool empty = seen.gated && overhead_ && raw < thresholds::empty_share * overhead_->time;
  const auto verdict = guard_.judge(seen, empty, gate().value_or(seconds{}));
  if (verdict != sample_guard::verdict::keep) {
    ++discarded_;
    act_on(verdict);
    return std::nullopt;
  }
  if (!std::isfinite(raw.count()) || raw.count() < 0) {
    throw error{"the backend returned " + std::to_string(raw.count()) + " ns as a sample"};
  }
  last_was_gated_ = seen.gated;
  // A sample is at least a nanosecond long, so that a time is never zero or less.
  const nanoseconds net = std::max(overhead_ ? raw - overhead_->time : raw, nanoseconds{1});
  return reading{net.count() / static_cast<double>(batch()), seen.sm_clock_mhz};
}

void sample_source::act_on(sample_guard::verdict verdict) {
  using action = sample_guard::verdict;
  if (verdict == action::look_for_stray_work) return look_for_stray_work();
  const std::size_t before = batch();
  if (verdict == action::shrink_batch) batch_.shrink();
  if (verdict == action::give_up_gate) method_.gated = false;
  if (verdict == action::give_up_gate || batch() != before) recalibrate();
}

/// The device has seemed busy after several samples. Only watching the body can tell whether that
/// is its work, or the host's jitter.
void sample_source::look_for_stray_work() {
  const seconds deadline = context_.host.now() + thresholds::budget_share * context_.config.timeout;
  const std::size_t calls = std::min(batch(), thresholds::largest_gpu_batch);
  bool idle = true;
  for (std::size_t watched = 0; watched < guard_.samples_to_watch(); ++watched) {
    if (watched >= thresholds::repeatedly && context_.host.now() > deadline) break;
    const observed_call call = context_.gpu->observe(*work_, gate(), calls);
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
  r.operations = body.operations;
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
  sampler_->annotate(r);
}

}  // namespace bench::detail
