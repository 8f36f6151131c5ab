#include "case/sampling.hpp"

#include "case/review.hpp"
#include "model/containers.hpp"
#include "observe/rehearsal.hpp"
#include "observe/warnings.hpp"
#include "policy/policies.hpp"
#include "sample/slow_calls.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

estimate own_time(const candidate& c) {
  return has_slow_calls(c) ? mean_of(c.kept.ns) : c.kept.located();
}

/// The calibration's error moves both times the same way if their batches are alike, so only the
/// difference between its shares of the two is in their ratio.
std::optional<interval> speedup_of(const candidate& other, const candidate& baseline) {
  const auto logarithm = has_slow_calls(other) || has_slow_calls(baseline)
                             ? log_ratio(own_time(baseline), own_time(other))
                             : log_speedup(other.kept, baseline.kept);
  if (!logarithm) return std::nullopt;
  interval ratio{std::exp(logarithm->value)};
  if (!logarithm->half_width) return ratio;

  const double ours = other.source.systematic_ns() / trimmed_mean(other.kept.ns);
  const double theirs = baseline.source.systematic_ns() / trimmed_mean(baseline.kept.ns);
  const bool shared = other.source.systematic_ns() == baseline.source.systematic_ns();
  const double half_width =
      std::hypot(*logarithm->half_width, shared ? ours - theirs : std::hypot(ours, theirs));
  ratio.ci_low = std::exp(logarithm->value - half_width);
  ratio.ci_high = std::exp(logarithm->value + half_width);
  return ratio;
}

rank_times times_of_ranks(const series& kept, bool by_mean) {
  rank_times found{kept.ranks_ns.front().size()};
  for (std::size_t rank = 0; rank < found.count; ++rank) {
    const auto own = mapped(kept.ranks_ns, [&](const auto& sample) { return sample[rank]; });
    found.time_ns.push_back((by_mean ? mean_of(own) : locate(own, kept.layout())).value);
  }
  return found;
}

void record(const context& ctx, candidate& c, result& r) {
  const series& kept = c.kept;
  const bool fully_measured = c.outcome.value_or(race_outcome::best) == race_outcome::best;
  r.status = status::ok;
  r.cause.reset();
  r.message.reset();
  r.time_ns = summarize(kept.ns, c.source.systematic_ns(), kept.layout());
  r.sample_count = kept.size();
  r.samples_ns = thin(kept.ns, result::max_kept_samples);
  if (kept.sm_clock_mhz.size() == kept.size()) {
    r.samples_sm_clock_mhz = thin(kept.sm_clock_mhz, result::max_kept_samples);
    r.conditions.sm_clock_mhz = median(kept.sm_clock_mhz);
  }
  r.stop = c.stop;
  r.regime = ctx.config.sustain && fully_measured ? regime::sustained : regime::rested;
  r.conditions.energy_j = c.energy_j;
  r.conditions.power_w = c.power_w;
  r.warnings = c.warnings;
  r.slow_calls = has_slow_calls(c);
  if (r.slow_calls) {
    use_mean(*r.time_ns, kept.ns, c.source.systematic_ns());
    r.warnings.push_back(warnings::slow_calls());
  }
  if (c.outcome) r.race = {*c.outcome};
  case_workload& work = c.source.work();
  const bool recheck = ctx.config.recheck && !c.outcome;  // A race has checked its contenders.
  if (work.ranks().joined()) r.ranks = times_of_ranks(kept, r.slow_calls);
  if (!c.outcome) judge_first_call(work.profile(), kept.ns, c.source.batch());
  if (work.profile().first_call_only && !(recheck && work.check_is_conclusive())) {
    r.barred_by = r.warnings.emplace_back(warnings::first_call_only()).code;
  }
  if (recheck) work.check_again();
  if (work.profile().before_any_call == body_profile::early_verdict::passed &&
      c.outcome != race_outcome::beaten) {
    r.warnings.push_back(warnings::weak_check());
  }
  c.source.describe(r);
  if (fully_measured) c.source.annotate(r);
  // What has beaten it may be a gated time, which only the busy time can be compared with.
  const bool lost_fairly =
      c.outcome == race_outcome::beaten && work.profile().rival_is_ungated && !ctx.time_to_beat_ns;
  if (c.source.ungated() && !lost_fairly) c.source.add_busy_time(r);
  if (ctx.gpu) add_surroundings(r, *ctx.gpu);
}

}  // namespace

void sample_together(const context& ctx, backend& chosen, purpose aim,
                     std::deque<case_workload>& workloads, std::vector<result>& results) {
  std::deque<std::optional<candidate>> opened(workloads.size());
  candidates all;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    // That time includes the wait for the last rank to come.
    if (workloads[i].ranks().joined()) workloads[i].profile().first_call = {};
    try {
      if (workloads[i].rejected()) {
        reject(results[i], *workloads[i].rejected());
      } else {
        all.push_back(&opened[i].emplace(ctx, workloads[i], chosen));
      }
    } catch (...) {
      reject(results[i], diagnose(ctx));
    }
  }
  const candidate* const baseline =
      aim != purpose::race && opened.front() ? &*opened.front() : nullptr;

  const bool all_gated =
      std::all_of(all.begin(), all.end(), [](auto* c) { return c->source.gated(); });
  if (ctx.gpu) ctx.gpu->observer().listen_to_other_threads(all_gated);
  try {
    if (aim == purpose::race) {
      sample_race(ctx, all, [&](candidate& winner) {
        const auto is_winner = [&](const auto& c) { return c && &*c == &winner; };
        const auto place = std::find_if(opened.begin(), opened.end(), is_winner) - opened.begin();
        record(ctx, winner, results[static_cast<std::size_t>(place)]);
      });
    } else if (ctx.config.sustain) {
      sample_sustained(ctx, all, *ctx.config.sustain);
    } else {
      sample_rested(ctx, all, baseline);
    }
    for (std::size_t i = 0; i < opened.size(); ++i) {
      if (!opened[i] || opened[i]->outcome == race_outcome::best) continue;
      opened[i]->attempt([&] { record(ctx, *opened[i], results[i]); });
    }
  } catch (...) {
    const rejection why = diagnose(ctx);
    for (candidate* c : all) c->rejected = c->rejected.value_or(why);
  }

  for (std::size_t i = 0; i < opened.size(); ++i) {
    if (!opened[i]) continue;
    if (opened[i]->rejected) {
      reject(results[i], *opened[i]->rejected);
    } else if (i != 0 && baseline && !baseline->rejected && !baseline->outcome &&
               !opened[i]->outcome) {
      const auto ratio = speedup_of(*opened[i], *baseline);
      if (ratio) results[i].speedup = {*ratio, results.front().axes.back().value.text()};
    }
  }
}

}  // namespace bench::detail
