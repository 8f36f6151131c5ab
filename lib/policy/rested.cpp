#include "observe/warnings.hpp"
#include "policy/policies.hpp"
#include "sample/slow_calls.hpp"
#include "sample/warm_up.hpp"
#include "stats/estimate.hpp"
#include "stats/stopping.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

namespace bench::detail {
namespace {

using namespace thresholds;

/// One candidate on its way to a result. It has its own time budget, which only its own samples and
/// the rests that they call for use up.
class progress {
 public:
  progress(const context& ctx, candidate& sampled)
      : context_{ctx}, config_{ctx.config}, candidate_{sampled} {}

  [[nodiscard]] candidate& get() const { return candidate_; }
  [[nodiscard]] bool active() const { return !candidate_.rejected && !candidate_.stop; }
  [[nodiscard]] bool warming_up() const { return active() && !warm_; }
  /// Whether its own time is known well enough. It may go on for the sake of a speed-up.
  [[nodiscard]] std::optional<stop_reason> goal() const { return goal_; }
  /// The share of its time that it is to be known within, for the purpose of a speed-up.
  [[nodiscard]] double precision() const {
    return std::max(config_.precision_percent / 100,
                    candidate_.source.precision_floor().count() / median(candidate_.kept.ns));
  }

  void tune() {
    candidate_.attempt([&] { candidate_.source.warm_up(); });
    charge([&] {
      if (context_.gpu) rest();
      candidate_.source.tune();
      start_afresh();
    });
    warm_up_ends_ = spent_ + budget_share * config_.timeout;
  }

  /// `shared` is its share of the time that the round has taken apart from the samples.
  void take_sample(std::size_t round, bool interleaved, seconds shared) {
    spent_ += shared;
    charge([&] {
      if (interleaved) candidate_.source.rewarm();
      const auto taken = candidate_.source.take();
      if (candidate_.source.method_changed()) start_afresh();
      if (!taken || !accept_clock(*taken)) return;
      candidate_.kept.add(*taken, round);
      if (falls_behind()) return give_up();
      review();
    });
    if (active() && out_of_time()) finish();
  }

  void finish() {
    if (!warm_) end_warm_up();
    candidate_.stop = goal_.value_or(stop_reason::timeout);
    const bool slowing =
        !kept_throttled_ && warm_up_.keeps_slowing(candidate_.kept, candidate_.source.gated());
    if (on_precision()) trim_samples();
    if (slowing || warm_up_.drifting()) candidate_.warnings.push_back(warnings::unsteady(slowing));
    if (!goal_ && !slowing) candidate_.warnings.push_back(warnings::imprecise());
    if (kept_throttled_) candidate_.warnings.push_back(warnings::throttled());
  }

 private:
  template <class Step>
  void charge(Step step) {
    step_began_ = context_.host.now();
    candidate_.attempt(step);
    spent_ = spent();
    step_began_.reset();
  }
  [[nodiscard]] seconds spent() const {
    return spent_ + (step_began_ ? context_.host.now() - *step_began_ : seconds{});
  }

  void start_afresh() {
    candidate_.start_afresh();
    warm_up_.forget_first_window();
    config_.precision_floor = candidate_.source.precision_floor();
    rule_.emplace(config_, candidate_.source.systematic_ns());
    goal_.reset();
    relaxed_ = false;
    next_block_look_ = 0;
  }

  /// A case that is close takes the full measurement, so only its first samples are looked at.
  [[nodiscard]] bool falls_behind() const {
    return context_.time_to_beat_ns && candidate_.kept.size() <= longest_period &&
           is_clearly_slower(candidate_, *context_.time_to_beat_ns, config_);
  }

  void give_up() {
    candidate_.stop = stop_reason::race;
    candidate_.outcome = race_outcome::beaten;
    if (kept_throttled_) candidate_.warnings.push_back(warnings::throttled());
  }

  void review() {
    const series& kept = candidate_.kept;
    const double unseen_ns = outlasts_phases() ? kept.resolution_ns : kept.tick_ns;
    if (!warm_ &&
        (warm_up_.is_over(candidate_.kept, config_, unseen_ns) || spent() >= warm_up_ends_)) {
      end_warm_up();
    } else if (warm_ && !goal_) {
      check_goal();
    }
  }

  [[nodiscard]] bool on_precision() const { return !config_.samples && !config_.stop_when; }

  /// Any other precision than the default is kept to, however long it takes.
  void relax_default_precision() {
    const sample_source& source = candidate_.source;
    if (source.ungated() && spent() > ungated_patience &&
        config_.precision_percent == settings{}.precision_percent) {
      config_.precision_percent = ungated_precision_percent;
    }
    const series& kept = candidate_.kept;
    if (source.gated() && kept.size() >= launch_phases::block && !std::exchange(relaxed_, true)) {
      config_.precision_floor = context_.enough_for(nanoseconds{median(kept.ns)}, source.batch());
    }
  }

  /// Whether sampling will go on for as long as the launch phases are in the interval.
  [[nodiscard]] bool outlasts_phases() const { return on_precision() && candidate_.source.gated(); }

  void check_goal() {
    relax_default_precision();
    series& kept = candidate_.kept;
    if (outlasts_phases() && warm_up::drop_slow_first_block(kept)) next_block_look_ = 0;
    goal_ = rule_->check(kept.ns, spent(), {kept.tick_ns});
    if (!on_precision()) return;
    if (!goal_ && (kept.rounds.back() + 1) % launch_phases::block == 0 &&
        kept.size() >= next_block_look_) {
      // Every block is looked at while there are few, and then the series grows by a sixteenth.
      next_block_look_ = kept.size() + kept.size() / 16;
      const series whole = kept.whole_blocks();
      goal_ = stopping{config_, candidate_.source.systematic_ns()}.check(whole.ns, spent(),
                                                                         whole.layout());
    }
    if (!goal_ || !candidate_.source.gated()) return;
    const nanoseconds sampled{mean_of(kept.ns).value *
                              static_cast<double>(kept.size() * candidate_.source.batch())};
    const bool can_wait =
        sampled < budget_share * config_.timeout && spent() < (1 - budget_share) * config_.timeout;
    if (can_wait && slow_calls{kept}.need_more_samples()) goal_.reset();
  }

  /// Keeps the samples that give the best estimate, if the settings leave their number open.
  void trim_samples() {
    series trimmed = candidate_.kept;
    const slow_calls slow{trimmed};
    if (candidate_.source.gated() && slow.recur()) {
      slow.keep_whole_periods(trimmed);
      if (!slow_calls{trimmed}.recur()) return;
    } else {
      trimmed.prefer_whole_blocks();
    }
    if (trimmed.size() >= config_.min_samples) candidate_.kept = std::move(trimmed);
  }

  void end_warm_up() {
    warm_ = true;
    if (!on_precision()) {
      candidate_.kept.keep_last(
          config_.samples.value_or(std::max<std::size_t>(config_.min_samples, 1)));
    }
    check_goal();
  }

  [[nodiscard]] bool has_minimum() const {
    return candidate_.kept.size() >= std::max<std::size_t>(config_.min_samples, 1);
  }

  [[nodiscard]] bool out_of_time() const {
    if (candidate_.kept.size() == 0) return false;
    // Host jitter is in every ungated sample, so more of them buy little.
    const bool brief = candidate_.source.ungated() && on_precision() && has_minimum();
    const nanoseconds next{candidate_.kept.ns.back() *
                           static_cast<double>(candidate_.source.calls_per_sample())};
    return cannot_rest_ || spent_ + next >= (brief ? budget_share : 1) * config_.timeout;
  }

  /// Waits for the clock to recover, and leaves a share of the budget for sampling.
  bool rest() {
    const seconds left = (1 - budget_share) * config_.timeout - spent();
    return left > seconds{} && context_.gpu->clocks().rest(context_, context_.host.now() + left);
  }

  /// A sample taken off the rested clock is dropped, and the GPU is rested. When there is no time
  /// for that, the samples in hand are the result; if those are too few, throttled ones are kept.
  bool accept_clock(const reading& taken) {
    device* const gpu = context_.gpu;
    if (!taken.sm_clock_mhz || !gpu->clocks().unrested(*gpu, *taken.sm_clock_mhz)) return true;
    if (!rest()) {
      cannot_rest_ = !kept_throttled_ && has_minimum();
      kept_throttled_ = !cannot_rest_;
      if (kept_throttled_) return true;
    }
    candidate_.source.count_discarded();
    return false;
  }

  const context& context_;
  settings config_;
  candidate& candidate_;
  seconds spent_{};
  std::optional<seconds> step_began_;
  seconds warm_up_ends_{};
  warm_up warm_up_;
  std::optional<stopping> rule_;
  std::optional<stop_reason> goal_;
  std::size_t next_block_look_ = 0;
  bool warm_ = false;
  bool relaxed_ = false;
  bool kept_throttled_ = false;
  bool cannot_rest_ = false;
};

class rested_run {
 public:
  rested_run(const context& ctx, const candidates& all, const candidate* baseline)
      : context_{ctx}, candidates_{all} {
    for (candidate* c : all) {
      progress& added = all_.emplace_back(ctx, *c);
      order_.push_back(&added);
      if (c == baseline) baseline_ = &added;
    }
    // A fixed count and a user's rule are obeyed to the sample, whatever a speed-up's interval.
    if (ctx.config.samples || ctx.config.stop_when) baseline_ = nullptr;
  }

  void run() {
    {
      const scoped_range range{context_.host, "warm-up"};
      for (progress& p : all_) p.tune();
      deadline_ = context_.host.now() + time_outs_per_case * context_.config.timeout;
      while (any([](const progress& p) { return p.warming_up(); })) take_round();
    }
    const scoped_range range{context_.host, "sampling"};
    while (any([](const progress& p) { return p.active(); })) take_round();
  }

 private:
  template <class Predicate>
  [[nodiscard]] bool any(Predicate holds) const {
    return std::any_of(all_.begin(), all_.end(), holds);
  }

  /// Takes one sample from each candidate that needs it. Their order is shuffled between blocks,
  /// and is kept within one, so that each meets every launch phase.
  void take_round() {
    if (round_ % launch_phases::block == 0) std::shuffle(order_.begin(), order_.end(), random_);
    const seconds start = context_.host.now();
    shift_launch_phase(candidates_, phases_.padding(round_));
    const auto active = std::count_if(all_.begin(), all_.end(), [](auto& p) { return p.active(); });
    const seconds shared = (context_.host.now() - start) / static_cast<double>(active);
    for (progress* p : order_) {
      if (p->active()) p->take_sample(round_, all_.size() > 1, shared);
    }
    ++round_;
    finish_those_done();
  }

  void finish_those_done() {
    // The speed-ups are looked at after each block at first, and then as the series grow by a
    // quarter.
    if (baseline_ && (round_ <= launch_phases::block ||
                      (round_ % launch_phases::block == 0 && round_ >= next_speedup_look_))) {
      next_speedup_look_ = round_ + round_ / 4;
      needed_.clear();
      for (const progress& p : all_) {
        if (&p != baseline_) note_who_is_needed(p);
      }
    }
    const bool late = context_.host.now() >= deadline_;
    for (progress& p : all_) {
      const bool done = late ? p.get().kept.size() != 0 : p.goal() && needed_.count(&p) == 0;
      if (p.active() && done) p.finish();
    }
  }

  /// Until a speed-up is sharp, it needs more of both sides, except one that is known so well that
  /// the doubt is all the other's.
  void note_who_is_needed(const progress& variant) {
    const std::array sides{&variant, baseline_};
    const auto all_sides = [&](auto holds) {
      return std::all_of(sides.begin(), sides.end(), holds);
    };
    if (!all_sides([](auto* p) { return !p->get().rejected; })) return;
    if (!all_sides([](auto* p) { return p->get().kept.size() != 0 && !p->warming_up(); })) {
      if (all_sides([](auto* p) { return p->active(); }))
        needed_.insert(sides.begin(), sides.end());
      return;
    }

    const double wanted =
        speedup_precision_share * std::max(variant.precision(), baseline_->precision());
    const auto ratio = log_speedup(variant.get().kept, baseline_->get().kept);
    if (variant.goal() && ratio->half_width.value_or(1) <= wanted) return;
    std::vector<const progress*> doubtful;
    for (const progress* side : sides) {
      const estimate time = side->get().kept.sharpest();
      if (time.half_width.value_or(time.value) <= wanted / 2 * time.value) continue;
      if (!side->active()) return;  // It has run out of time, and nothing can make up for that.
      doubtful.push_back(side);
    }
    needed_.insert(doubtful.begin(), doubtful.end());
  }

  const context& context_;
  const candidates& candidates_;
  std::deque<progress> all_;
  std::vector<progress*> order_;
  std::mt19937_64 random_{context_.seed()};
  launch_phases phases_{random_()};
  const progress* baseline_ = nullptr;
  std::set<const progress*> needed_;  ///< for the sake of a speed-up
  seconds deadline_{};
  std::size_t round_ = 0;
  std::size_t next_speedup_look_ = 0;
};

}  // namespace

void sample_rested(const context& ctx, const candidates& all, const candidate* baseline) {
  rested_run{ctx, all, baseline}.run();
}

}  // namespace bench::detail
