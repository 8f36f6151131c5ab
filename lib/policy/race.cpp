#include "contest/claim.hpp"
#include "observe/rehearsal.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"
#include "policy/policies.hpp"
#include "sample/slow_calls.hpp"
#include "stats/best_arm.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

using standing = best_arm_search::standing;

/// Without the gate, any one sample may hold the whole of a time for which the host was
/// descheduled.
best_arm_search::parameters parameters_for(const candidate& c, const settings& config, bool gated) {
  using namespace thresholds;
  const nanoseconds margin =
      gated ? longest_hand_over / static_cast<double>(c.source.batch()) : shortest_gate;
  return {config.precision_percent / 100, c.source.precision_floor().count(), c.source.tick_ns(),
          gated ? hopeless_factor : first_call_factor, margin.count()};
}

/// A candidate in the race.
struct entry {
  candidate* sampled;
  bool tuned = false;
  bool vetted = false;  ///< rehearsed, and checked on a call made after it was timed
  std::vector<double> block_means;
  /// What slow calls add to its mean. They show only when it is timed in full, as the winner.
  std::optional<double> slow_calls_ns;

  [[nodiscard]] std::vector<double> observations(bool in_blocks) const {
    std::vector<double> ns = in_blocks ? block_means : sampled->kept.ns;
    for (double& each : ns) each += slow_calls_ns.value_or(0);
    return ns;
  }

  [[nodiscard]] detail::claim claim() const {
    return {sampled->rejected.has_value(), sampled->source.work().profile().first_call_only, false,
            sampled->source.call_time().count() + slow_calls_ns.value_or(0)};
  }
  [[nodiscard]] bool may_win() const { return detail::may_win(claim()); }
};

class race {
 public:
  race(const context& ctx, const candidates& all,
       const std::function<void(candidate&)>& report_winner)
      : context_{ctx}, report_winner_{report_winner} {
    for (candidate* c : all) entries_.push_back({c});
  }

  void run() {
    {
      const scoped_range range{context_.host, "race"};
      for (entry& e : entries_) pull(e, 1);
    }
    // A winner may yet fail while it is timed, or prove slower, and then the race goes on.
    for (entry* winner = select(); winner != nullptr; winner = select()) {
      if (time_afresh(*winner)) break;
    }
    for (entry& e : entries_) {
      if (e.sampled->outcome == race_outcome::best) continue;
      if (e.sampled->kept.size() == 0) pull(e, 1);
      e.sampled->stop = stop_reason::rule;
      if (throttled_) e.sampled->warnings.push_back(warnings::throttled());
    }
  }

 private:
  /// Gives every candidate its outcome, and returns the best.
  entry* select() {
    const scoped_range range{context_.host, "race"};
    deadline_ = context_.host.now() + context_.config.timeout;
    for (;;) {
      std::vector<entry*> field;
      for (entry& e : entries_) {
        e.sampled->outcome = race_outcome::beaten;
        if (e.may_win()) field.push_back(&e);
      }
      if (field.empty()) return quickest_left();

      std::vector<entry*> finalists = heat(field, 1);
      if (needs_blocks_) finalists = heat(finalists, launch_phases::block);
      for (entry* e : finalists) vet(*e);
      // Vetting may have removed one, or changed how it is sampled.
      const auto stands = [](const entry* e) {
        return e->may_win() && e->sampled->kept.size() != 0;
      };
      if (finalists.empty() || !std::all_of(finalists.begin(), finalists.end(), stands)) continue;
      for (entry* e : finalists) e->sampled->outcome = race_outcome::tied;
      return finalists.front();
    }
  }

  /// When no variant is fit to win, one of those that have a time still has to be the best.
  entry* quickest_left() {
    entry* quickest = nullptr;
    for (entry& e : entries_) {
      if (e.sampled->kept.size() == 0) pull(e, 1);
      if (!e.sampled->rejected && (!quickest || e.claim() < quickest->claim())) quickest = &e;
    }
    return quickest;
  }

  /// Races a field, with single samples or whole blocks of launch phases as the observations.
  /// Returns those that are not beaten, the leader first.
  std::vector<entry*> heat(const std::vector<entry*>& field, std::size_t samples) {
    needs_blocks_ = false;
    if (field.empty()) return {};
    best_arm_search search{field.size(), search_parameters(field, samples)};
    const auto tell = [&](std::size_t i) {
      const entry& e = *field[i];
      if (!e.may_win()) return search.remove(i);
      search.observe(i, e.observations(samples > 1));
    };
    for (std::size_t i = 0; i < field.size(); ++i) tell(i);

    for (std::size_t round = 0;; ++round) {
      // The leader is vetted at once, so that a quick variant which is wrong eliminates nothing.
      for (search.judge(); search.leader() && !field[*search.leader()]->vetted; search.judge()) {
        vet(*field[*search.leader()]);
        tell(*search.leader());
      }
      std::vector<std::size_t> wanted = search.wanted();
      const auto unseen = [&](std::size_t i) { return field[i]->sampled->kept.size() == 0; };
      out_of_time_ = !wanted.empty() && context_.host.now() >= deadline_;
      if (wanted.empty() ||
          (out_of_time_ && search.leader() && std::none_of(wanted.begin(), wanted.end(), unseen)))
        break;
      // Balanced blocks cancel the launch phases, which single samples must average away.
      needs_blocks_ = samples == 1 && round >= launch_phases::block / 2 && context_.gpu &&
                      search.observations_for_tie() > 3 * launch_phases::block;
      if (needs_blocks_) break;

      std::shuffle(wanted.begin(), wanted.end(), random_);
      for (const std::size_t i : wanted) {
        pull(*field[i], samples, i == wanted.front());
        tell(i);
      }
    }

    std::vector<entry*> left;
    for (std::size_t i = 0; i < field.size(); ++i) {
      const standing now = search.standing_of(i);
      if (now == standing::beaten || now == standing::removed) continue;
      left.insert(i == search.leader() ? left.begin() : left.end(), field[i]);
    }
    return left;
  }

  /// The precision is that of the quickest so far, whose batch and floor suit the contenders.
  [[nodiscard]] best_arm_search::parameters search_parameters(const std::vector<entry*>& field,
                                                              std::size_t samples) const {
    const entry* quickest = *std::min_element(
        field.begin(), field.end(), [](auto* a, auto* b) { return a->claim() < b->claim(); });
    const bool all_gated = std::all_of(field.begin(), field.end(),
                                       [](const entry* e) { return e->sampled->source.gated(); });
    auto given = parameters_for(*quickest->sampled, context_.config, all_gated);
    given.tick /= std::sqrt(static_cast<double>(samples));
    return given;
  }

  /// Takes one sample, or one block of them.
  void pull(entry& e, std::size_t samples, bool shift_phase = false) {
    candidate& c = *e.sampled;
    const auto sample = [&] {
      if (!std::exchange(e.tuned, true)) {
        c.source.warm_up();
        c.source.rewarm();
        c.source.tune(/*keep_pilot=*/true);
        c.start_afresh();
      } else {
        c.source.rewarm();
      }
      if (shift_phase) c.source.shift_launch_phase(phases_.random_padding());
      std::vector<double> taken;
      while (taken.size() < samples) {
        if (samples > 1) c.source.shift_launch_phase(phases_.padding(taken.size()));
        const auto reading = c.source.take();
        if (c.source.method_changed()) forget(e), taken.clear();
        if (!reading || !accept_clock(c, *reading)) continue;
        // These readings are not consecutive rounds, so none is taken for part of a whole block.
        c.kept.add(*reading, launch_phases::block * c.kept.size());
        taken.push_back(reading->ns);
      }
      if (samples > 1) e.block_means.push_back(trimmed_mean(taken));
    };
    const auto sample_after_rehearsal = [&] {
      rehearse_and_check(e, /*start_again=*/true);
      sample();
    };
    c.attempt([&] {
      try {
        sample();
      } catch (const needs_rehearsal&) {
        sample_after_rehearsal();
      } catch (const unsupported&) {
        // A backend may refuse a body only because of what was assumed about it.
        if (c.source.work().profile().rehearsed) throw;
        sample_after_rehearsal();
      }
    });
  }

  static void forget(entry& e) {
    e.sampled->start_afresh();
    e.block_means.clear();
  }

  bool accept_clock(candidate& c, const reading& taken) {
    device* const gpu = context_.gpu;
    if (!taken.sm_clock_mhz || !gpu->clocks().unrested(*gpu, *taken.sm_clock_mhz)) return true;
    // Resting has a budget of its own, so that it does not use up the race's.
    const seconds start = context_.host.now();
    const bool rested = rest_left_ > seconds{} && gpu->clocks().rest(context_, start + rest_left_);
    rest_left_ -= context_.host.now() - start;
    deadline_ += context_.host.now() - start;
    throttled_ |= !rested;
    if (rested) c.source.count_discarded();
    return !rested;
  }

  void vet(entry& e) {
    if (std::exchange(e.vetted, true)) return;
    const seconds start = context_.host.now();
    e.sampled->attempt([&] { rehearse_and_check(e, false); });
    deadline_ +=
        context_.host.now() - start;  // The time-out is for sampling, and a check may be slow.
  }

  void rehearse_and_check(entry& e, bool start_again) {
    candidate& c = *e.sampled;
    case_workload& work = c.source.work();
    if (work.profile().rehearsed) {
      work.check_again();
    } else {
      rehearse(context_, work);
    }
    if (c.kept.size() != 0) judge_first_call(work.profile(), c.kept.ns, c.source.batch());
    if (work.check_is_conclusive()) work.profile().first_call_only = false;
    if (c.source.follow_profile() || start_again) {
      forget(e);
      e.tuned = false;
    }
  }

  /// Returns whether the winner stands.
  bool time_afresh(entry& winner) {
    candidate& c = *winner.sampled;
    const auto load = context_.config.sustain;
    load ? sample_sustained(context_, {&c}, *load) : sample_rested(context_, {&c}, nullptr);
    if (!c.rejected && !winner.slow_calls_ns && has_slow_calls(c)) {
      winner.slow_calls_ns = mean_of(c.kept.ns).value - trimmed_mean(c.kept.ns);
      c.stop.reset();
      c.warnings.clear();
      return false;
    }
    c.attempt([&] { c.source.work().check_again(); });
    c.outcome = race_outcome::best;
    if (out_of_time_) c.warnings.push_back(warnings::race_undecided());
    return c.attempt([&] { report_winner_(c); });
  }

  const context& context_;
  const std::function<void(candidate&)>& report_winner_;
  std::vector<entry> entries_;
  std::mt19937_64 random_{context_.seed()};
  launch_phases phases_{random_()};
  seconds deadline_{};
  seconds rest_left_ = context_.config.timeout;
  bool needs_blocks_ = false;
  bool out_of_time_ = false;
  bool throttled_ = false;
};

}  // namespace

void sample_race(const context& ctx, const candidates& all,
                 const std::function<void(candidate&)>& report_winner) {
  race{ctx, all, report_winner}.run();
}

bool is_clearly_slower(const candidate& c, double time_ns, const settings& config) {
  const std::vector<double>& ns = c.kept.ns;
  const auto given = parameters_for(c, config, c.source.gated());
  const double least = *std::min_element(ns.begin(), ns.end());
  if (least > given.hopeless_factor * time_ns + given.hopeless_margin) return true;
  // The first samples may be warm-up, so the quickest must be behind too.
  if (ns.size() < thresholds::repeatedly || least <= time_ns) return false;
  const estimate found = locate(ns, {given.tick});
  const double precision = std::max(given.precision_share * time_ns, given.precision_floor);
  return found.value - std::hypot(found.half_width.value(), c.source.systematic_ns()) >
         time_ns + precision;
}

}  // namespace bench::detail
