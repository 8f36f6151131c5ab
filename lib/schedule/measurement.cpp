#include "schedule/measurement.hpp"

#include "schedule/policies.hpp"
#include "schedule/review.hpp"
#include "stats/estimate.hpp"

namespace bench::detail {
namespace {

void record(const context& ctx, candidate& c, result& r) {
  const series& kept = c.kept;
  r.status = status::ok;
  r.cause.reset();
  r.message.reset();
  r.time_ns = summarize(kept.ns, c.source.systematic_ns());
  r.sample_count = kept.size();
  r.samples_ns = thin(kept.ns, result::max_kept_samples);
  if (kept.sm_clock_mhz.size() == kept.size()) {
    r.samples_sm_clock_mhz = thin(kept.sm_clock_mhz, result::max_kept_samples);
    r.conditions.sm_clock_mhz = median(kept.sm_clock_mhz);
  }
  r.stop = c.stop;
  r.regime = ctx.config.sustain ? regime::sustained : regime::rested;
  r.conditions.energy_j = c.energy_j;
  r.warnings = c.warnings;
  c.source.describe(r);
  if (ctx.gpu) add_surroundings(r, *ctx.gpu);
}

}  // namespace

void measure_together(const context& ctx, backend& chosen, std::deque<case_workload>& workloads,
                      std::vector<result>& results) {
  std::deque<std::optional<candidate>> opened(workloads.size());
  candidates all;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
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
  const candidate* const baseline = opened.front() ? &*opened.front() : nullptr;

  try {
    const auto load = ctx.config.sustain;
    load ? sample_sustained(ctx, all, *load) : sample_rested(ctx, all, baseline);
    for (std::size_t i = 0; i < opened.size(); ++i) {
      if (opened[i]) opened[i]->attempt(ctx, [&] { record(ctx, *opened[i], results[i]); });
    }
  } catch (...) {
    const rejection why = diagnose(ctx);
    for (candidate* c : all) c->rejected = c->rejected.value_or(why);
  }

  for (std::size_t i = 0; i < opened.size(); ++i) {
    if (!opened[i]) continue;
    if (opened[i]->rejected) {
      reject(results[i], *opened[i]->rejected);
    } else if (i != 0 && baseline && !baseline->rejected) {
      const auto ratio = speedup_of(opened[i]->kept, baseline->kept);
      if (ratio) results[i].speedup = {*ratio, results.front().axes.back().value.text()};
    }
  }
}

}  // namespace bench::detail
