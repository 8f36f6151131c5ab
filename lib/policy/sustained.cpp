#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"
#include "policy/policies.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

class sustained_run {
 public:
  sustained_run(const context& ctx, const candidates& all)
      : context_{ctx}, host_{ctx.host}, all_{all}, burst_calls_(all.size(), 0) {}

  void run(seconds load) {
    std::optional<energy_step> first;
    {
      const scoped_range range{host_, "warm-up"};
      for (candidate* c : all_)
        c->attempt([&] {
          c->source.warm_up();
          c->source.tune();
        });
      keep_loaded(load / 2);
      first = next_energy_step();
    }
    const scoped_range range{host_, "sampling"};
    discard_all();
    keep_loaded(load / 2);
    const auto last = first ? next_energy_step() : std::nullopt;
    while (any_left([](const candidate& c) { return c.kept.size() == 0; })) take_round();

    const seconds sampled_for = host_.now() - sampling_since_;
    const bool light = context_.gpu && busy_ < thresholds::least_busy * sampled_for;
    for (candidate* c : all_) {
      c->stop = stop_reason::sustain;
      if (light) c->warnings.push_back(warnings::light_load());
      if (!last) continue;
      const double watts = (last->joules - first->joules) / (last->at - first->at).count();
      c->power_w = watts;
      c->energy_j = watts * sampled_for.count() / static_cast<double>(calls_);
    }
  }

 private:
  template <class Predicate>
  [[nodiscard]] bool any_left(Predicate holds) const {
    return std::any_of(all_.begin(), all_.end(),
                       [&](auto* c) { return !c->rejected && holds(*c); });
  }

  void keep_loaded(seconds span) {
    const seconds end = host_.now() + span;
    while (any_left([&](const candidate&) { return host_.now() < end; })) take_round();
  }

  std::optional<energy_step> next_energy_step() {
    // One counter cannot tell variants apart, nor a body from its reset.
    if (!context_.gpu || all_.size() != 1 || all_.front()->source.work().isolated()) return {};
    auto step = context_.gpu->next_energy_step();
    while (step.wait_for(seconds{}) == std::future_status::timeout) take_round();
    return step.get();
  }

  void discard_all() {
    for (candidate* c : all_) c->start_afresh();
    calls_ = 0;
    busy_ = {};
    sampling_since_ = host_.now();
  }

  void take_round() {
    shift_launch_phase(all_, phases_.padding(round_));
    for (std::size_t i = 0; i < all_.size(); ++i) {
      all_[i]->attempt([&] { load_and_sample(*all_[i], burst_calls_[i]); });
    }
    ++round_;
  }

  void load_and_sample(candidate& c, std::size_t& burst_calls) {
    const seconds start = host_.now();
    c.source.load(burst_calls);
    const auto taken = c.source.take();

    const std::size_t calls = burst_calls + c.source.calls_per_sample();
    const nanoseconds running{taken ? taken->ns * static_cast<double>(calls) : 1};
    // The first sample may be a pilot that was kept, and so seem to take no time.
    const seconds spent = std::max<seconds>(host_.now() - start, running);
    burst_calls = static_cast<std::size_t>(static_cast<double>(calls) * thresholds::burst / spent);

    calls_ += calls;
    if (c.source.method_changed()) discard_all();
    if (!taken) return;
    c.kept.add(*taken, round_);
    busy_ += running;
  }

  const context& context_;
  machine& host_;
  const candidates& all_;
  std::vector<std::size_t> burst_calls_;
  launch_phases phases_{context_.seed()};
  std::size_t round_ = 0;
  std::size_t calls_ = 0;
  seconds busy_{};
  seconds sampling_since_{};
};

}  // namespace

void sample_sustained(const context& ctx, const candidates& all, seconds load) {
  sustained_run{ctx, all}.run(load);
}

}  // namespace bench::detail
