#include "schedule/sample_source.hpp"

#include "schedule/rehearsal.hpp"
#include "schedule/warnings.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

using namespace std::chrono_literals;

/// A batch this long makes what remains of the timer's error a few parts in ten thousand.
constexpr nanoseconds batch_target = 100us;
/// Below this a call is always timed with a neighbour, since the two may overlap or interfere.
constexpr nanoseconds paired_below = 500us;
constexpr seconds longest_queueing = 10ms;
constexpr seconds dear_sample = 1ms;
constexpr double widest_host_floor = 0.05;
constexpr std::size_t largest_gpu_batch = 256;
constexpr std::size_t largest_host_batch = std::size_t{1} << 26;

/// What a result may lose to an expiring gate before it does without.
constexpr seconds expiry_allowance = 250ms;
/// Fewer mishaps than this are put down to the host being descheduled.
constexpr std::size_t repeatedly = 3;
/// Work is looked for once it is left in this share of the samples.
constexpr std::size_t one_sample_in = 4;
constexpr std::size_t fewest_confirmations = 8;
/// A pilot was misleading if the samples ask for a batch this many times as large.
constexpr std::size_t misjudged_by = 4;
/// In a longer call, refilling the caches is lost in the noise.
constexpr nanoseconds rewarmed_below = 10ms;

/// No sample is reported shorter, so that a time is never zero or less.
constexpr double shortest_sample_ns = 1;

std::string stray_message(const stray_work& stray) {
  return stray.description +
         ". Fork other streams from the body's and join them to it with events, or hand yours to "
         "s.stream()";
}

}  // namespace

sample_source::sample_source(const context& where, subject& work, backend& chosen)
    : context_{where}, work_{&work}, traits_{chosen.traits()} {
  const auto tool = context_.gpu ? context_.gpu->serialised_by() : std::nullopt;
  if (tool) warnings_.push_back(warnings::serialised(*tool));
  if (!traits_.host_timed) admit();
  sampler_ = chosen.open(work);
  if (!sampler_) throw error{"the backend opened no sampler"};
}

void sample_source::admit() {
  const body_profile& body = work_->profile();
  if (traits_.captured) {
    if (body.waits_for_gpu && body.ungated) {
      const std::string& why = body.ungated->message;
      throw unsupported{"cannot be captured: " + why.substr(0, why.find(';'))};
    }
    if (body.stray) throw unsupported{"only partly captured: " + stray_message(*body.stray)};
    if (body.timed_on != work_->around().stream) {
      throw unsupported{"cannot be captured: the body launches on a stream other than its own"};
    }
  } else if (body.stray && !traits_.every_stream) {
    throw error{stray_message(*body.stray)};
  }

  // A replay is a single launch, however slow or long the body's queueing.
  if (body.ungated && !replayed()) warnings_.push_back(*body.ungated);
  if (body.stray && body.stray->starts_early) {
    warnings_.push_back(
        warnings::stray_work(body.stray->description +
                             "; it was timed without the gate, so gaps between launches count"));
  }
  use_gate_ = warnings_.empty();
  check_drained_ = !context_.gpu->serialised_by() && !traits_.every_stream;
  if (body.hidden_work && traits_.every_stream) warnings_.push_back(warnings::hidden_work());
}

std::size_t sample_source::batch_for(nanoseconds call) const {
  if (!traits_.batched || work_->isolated()) return 1;
  const std::size_t largest = traits_.host_timed ? largest_host_batch : largest_gpu_batch;
  const seconds host_time = traits_.host_timed ? seconds{} : work_->profile().host_time;
  const auto too_short = [&](double calls) {
    return (calls * call < batch_target || (calls == 1 && call < paired_below)) &&
           2 * calls * host_time <= longest_queueing;
  };
  std::size_t calls = batch_;
  while (calls < largest && too_short(static_cast<double>(calls))) calls *= 2;
  return calls;
}

void sample_source::tune() {
  busy_ = true;
  set_batch(1);
  for (bool settled = false; !settled;) {
    const seconds start = context_.host.now();
    const auto pilot = sample();
    if (!pilot) continue;
    if (context_.host.now() - start > dear_sample) spare_ = pilot;

    pilot_time_ = nanoseconds{pilot->ns};
    const std::size_t calls = batch_for(pilot_time_);
    // A short host pilot is mostly the clock's own cost, so the new size is tried in turn.
    settled = calls == batch_ || !traits_.host_timed;
    if (calls != batch_) set_batch(calls);
  }
  if (replayed() && traits_.batched && !work_->isolated()) cover_rotation();
  changed_ = busy_ = false;
}

/// A graph holds the pointers that it was captured with, so it must go once round the rotation.
void sample_source::cover_rotation() {
  const std::size_t rotation = work_->around().rotation;
  smallest_batch_ = rotation;
  while (smallest_batch_ > 1 &&
         static_cast<double>(smallest_batch_) * pilot_time_ > context_.how.timeout / 2) {
    smallest_batch_ /= 2;
  }
  if (batch_ < smallest_batch_) set_batch(smallest_batch_);
  if (batch_ < rotation) warnings_.push_back(warnings::rotation_short());
}

void sample_source::load(std::size_t calls) {
  busy_ = true;
  work_->run_untimed(calls);
  work_->synchronize();
  busy_ = false;
}

void sample_source::rewarm() {
  const bool flushed = traits_.flushed && context_.how.flush != flush_mode::none;
  if (flushed || work_->around().rotation != 1 || pilot_time_ >= rewarmed_below) return;
  // One and two in turn, so that a body that cycles through its inputs is timed in every phase.
  load(1 + (attempts_ % 2));
}

nanoseconds sample_source::precision_floor() const {
  // The floor suits a GPU's timers. A batch on the host resolves a call of a nanosecond.
  const nanoseconds floor = context_.how.precision_floor;
  return traits_.host_timed ? std::min(floor, widest_host_floor * pilot_time_) : floor;
}

void sample_source::set_batch(std::size_t calls) {
  spare_.reset();
  batch_ = calls;
  overhead_ = ungated() ? std::nullopt : sampler_->overhead(calls);
  changed_ = true;
}

gate_timeout sample_source::gate() const {
  if (!use_gate_) return std::nullopt;

  const seconds per_call = work_->profile().host_time;
  return gate_timeout_for(replayed() ? per_call : static_cast<double>(batch_) * per_call);
}

bool sample_source::outgrows_batch(nanoseconds call) {
  if (expired_ != 0 || batch_for(call) <= misjudged_by * batch_) {
    if (++suited_ == repeatedly) habitual_time_ = call;
    return false;
  }
  // A body that was slow for more than a moment may be so again.
  return 2 * static_cast<double>(batch_) * habitual_time_ <= context_.how.timeout;
}

std::optional<reading> sample_source::take() {
  if (spare_) return std::exchange(spare_, std::nullopt);
  busy_ = true;
  auto taken = sample();
  if (taken && outgrows_batch(nanoseconds{taken->ns})) {
    pilot_time_ = nanoseconds{taken->ns};
    set_batch(2 * batch_);
    taken.reset();
  }
  busy_ = false;
  return taken;
}

std::optional<reading> sample_source::sample() {
  device* const gpu = context_.gpu;
  ++attempts_;
  if (gpu) gpu->begin_sample(gate());
  const nanoseconds raw = sampler_->sample(batch_);
  const sample_conditions seen = gpu ? gpu->end_sample() : sample_conditions{};

  const bool nothing_timed = seen.gated && overhead_ && raw < emptiness_bound(*overhead_);
  if (seen.gate_expired || ((seen.work_left || nothing_timed) && check_drained_)) {
    ++discarded_;
    seen.gate_expired ? on_gate_expired() : on_work_left();
    return std::nullopt;
  }
  if (!std::isfinite(raw.count()) || raw.count() < 0) {
    throw error{"the backend returned " + std::to_string(raw.count()) + " ns as a sample"};
  }
  expired_in_a_row_ = 0;
  last_was_gated_ = seen.gated;
  const nanoseconds net = overhead_ ? raw - overhead_->time : raw;
  return reading{std::max(net.count(), shortest_sample_ns) / static_cast<double>(batch_),
                 seen.sm_clock_mhz};
}

void sample_source::on_gate_expired() {
  ++expired_;
  lost_to_gate_ += gate().value_or(seconds{});
  if (expired_ >= repeatedly && lost_to_gate_ > expiry_allowance) {
    use_gate_ = false;
    set_batch(batch_);
  } else if (++expired_in_a_row_ >= 2 && batch_ > smallest_batch_) {
    set_batch(batch_ / 2);  // the launch queue holds fewer launches when their arguments are large
  }
}

void sample_source::on_work_left() {
  if (++undrained_ < repeatedly || one_sample_in * undrained_ < attempts_) return;
  bool idle = true;
  for (std::size_t i = 0; i < std::max(fewest_confirmations, one_sample_in * batch_); ++i) {
    const observed_call call = context_.gpu->observe(*work_, gate());
    if (call.stray) throw error{stray_message(*call.stray)};
    idle = idle && call.queued_nothing();
  }
  if (idle) throw error{"the body queues no GPU work after its first calls"};
  // The device is slow to answer for some other reason.
  check_drained_ = false;
  undrained_ = 0;
}

double sample_source::systematic_ns() const {
  return overhead_ ? overhead_->uncertainty.count() / static_cast<double>(batch_) : 0;
}

void sample_source::describe(result& r) {
  r.batch = batch_;
  r.gated = last_was_gated_;
  r.isolated = work_->isolated();
  r.discarded_samples = discarded_;
  r.memory = work_->profile().memory;

  r.warnings.insert(r.warnings.begin(), warnings_.begin(), warnings_.end());
  if (expired_ != 0) r.warnings.push_back(warnings::gate_expired(!use_gate_));
  if (undrained_ >= repeatedly && 50 * undrained_ >= attempts_) {
    r.warnings.push_back(warnings::stray_work(
        "some calls left work running on another stream; those samples were dropped"));
  }
  if (batch_ == largest_host_batch) r.warnings.push_back(warnings::optimised_away());
  if (overhead_ && r.time_ns) {
    const double per_call = overhead_->time.count() / static_cast<double>(batch_);
    r.calibration = {r.time_ns->estimate + per_call, per_call, systematic_ns()};
    if (r.time_ns->estimate < per_call / 2) r.warnings.push_back(warnings::timer_floor());
  }
  sampler_->annotate(r);
}

}  // namespace bench::detail
