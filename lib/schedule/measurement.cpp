#include "schedule/measurement.hpp"

#include "schedule/series.hpp"
#include "schedule/warnings.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <exception>

namespace bench::detail {
namespace {

void record_samples(result& r, const series& kept, double systematic_ns) {
  r.status = status::ok;
  r.message.reset();
  r.time_ns = summarize(kept.ns, systematic_ns);
  r.sample_count = kept.ns.size();
  r.samples_ns = thin(kept.ns, result::max_kept_samples);
  if (kept.sm_clock_mhz.size() == kept.ns.size()) {
    r.samples_sm_clock_mhz = thin(kept.sm_clock_mhz, result::max_kept_samples);
    r.conditions.sm_clock_mhz = median(kept.sm_clock_mhz);
  }
}

void record_telemetry(result& r, device& gpu) {
  telemetry now = gpu.read_telemetry();
  r.conditions.power_w = now.power_w;
  r.conditions.temperature_c = now.temperature_c;
  r.conditions.throttle_reasons = std::move(now.throttle_reasons);
  if (now.shared) r.warnings.push_back(warnings::gpu_shared());
  for (auto& lost : gpu.lost_checks()) r.warnings.push_back(std::move(lost));
}

}  // namespace

void measure_together(const context& where, backend& chosen, const std::vector<entrant>& entrants,
                      const subject* baseline) {
  std::vector<sample_source> sources;
  std::vector<entrant> opened;
  for (const entrant& e : entrants) {
    try {
      sources.emplace_back(where, *e.work, chosen);
      opened.push_back(e);
    } catch (...) {
      record_exception(*e.outcome);
    }
  }
  if (sources.empty()) return;

  sampling_outcome sampled;
  try {
    const auto load = where.how.sustain;
    sampled = load ? sample_sustained(where, sources, *load) : sample_rested(where, sources);
  } catch (...) {
    // If one variant is to blame, the others start again without it.
    const bool usable = !where.gpu || where.gpu->recover();
    const bool blamed =
        usable && std::any_of(sources.begin(), sources.end(), [](auto& s) { return s.threw(); });
    std::vector<entrant> others;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      blamed && !sources[i].threw() ? others.push_back(opened[i])
                                    : record_exception(*opened[i].outcome);
    }
    sources.clear();
    return measure_together(where, chosen, others, baseline);
  }

  for (std::size_t i = 0; i < sources.size(); ++i) {
    result& r = *opened[i].outcome;
    try {
      record_samples(r, sampled.kept[i], sources[i].systematic_ns());
      r.stop = sampled.stop;
      r.regime = where.how.sustain ? regime::sustained : regime::rested;
      r.conditions.energy_j = sampled.energy_j;
      r.warnings = sampled.warnings;
      if (where.gpu) record_telemetry(r, *where.gpu);
      sources[i].describe(r);

      const result& first = *opened.front().outcome;
      if (i != 0 && &sources.front().work() == baseline && first.status == status::ok) {
        r.speedup = {paired_ratio(sampled.kept.front().ns, sampled.kept[i].ns),
                     first.axes.back().value.text()};
      }
    } catch (...) {
      record_exception(r);
    }
  }
}

void record_exception(result& r) {
  try {
    throw;
  } catch (const unsupported& e) {
    withdraw(r, status::unsupported, e.what());
  } catch (const error& e) {
    withdraw(r, status::failed, e.what());
  } catch (const std::exception& e) {
    withdraw(r, status::failed, std::string{"the benchmark threw: "} + e.what());
  } catch (...) {
    withdraw(r, status::failed, "the benchmark threw something that is not a std::exception");
  }
}

void withdraw(result& r, status why, std::string message) {
  result bare;
  bare.id = std::move(r.id);
  bare.benchmark = std::move(r.benchmark);
  bare.axes = std::move(r.axes);
  bare.backend = std::move(r.backend);
  bare.device = r.device;
  bare.settings = std::move(r.settings);
  bare.wall_s = r.wall_s;
  bare.status = why;
  bare.message = std::move(message);
  r = std::move(bare);
}

}  // namespace bench::detail
