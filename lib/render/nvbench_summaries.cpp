#include "model/containers.hpp"
#include "model/rates.hpp"
#include "render/nvbench_json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bench::detail {

std::vector<compat::figure> nvbench_summaries(const result& r, const nvbench_measurement& how,
                                              const std::vector<device_info>& devices) {
  std::vector<compat::figure> all;
  const auto add = [&](const std::string& tag, std::string name, const char* hint, value v) {
    all.push_back({std::string{how.prefix} + tag, std::move(name), hint, std::move(v)});
  };
  const std::string clock{how.clock};
  const std::string column{how.column};
  const auto add_time = [&](const char* tag, std::string name, double ns) {
    add(clock + tag, std::move(name), "duration", ns / 1e9);
  };

  add("sample_size", "Samples", "sample_size", r.sample_count);
  add("walltime", "Walltime", "duration", r.wall_s);
  const timing& time = *r.time_ns;
  add_time("mean", column, time.estimate);
  add_time("median", "Median " + column, time.median);
  add_time("min", "Min " + column, time.min);
  add_time("max", "Max " + column, time.max);
  if (time.stddev) add_time("stdev/absolute", "Noise", *time.stddev);
  // Without this tag the compare script drops the state; with zero it says that noise is unknown.
  add(clock + "stdev/relative", "Noise", "percentage", time.stddev.value_or(0) / time.estimate);

  auto sorted = r.samples_ns;
  remove_where(sorted, [](double x) { return std::isnan(x); });
  std::sort(sorted.begin(), sorted.end());
  if (!sorted.empty()) {
    const double q1 = sorted[sorted.size() / 4];
    const double q3 = sorted[sorted.size() - 1 - (sorted.size() / 4)];
    add_time("q1", "Q1 " + column, q1);
    add_time("q3", "Q3 " + column, q3);
    add_time("iqr/absolute", "IQR", q3 - q1);
    add(clock + "iqr/relative", "Rel IQR", "percentage", (q3 - q1) / time.median);
  }

  if (const auto mhz = r.conditions.sm_clock_mhz) {
    add("sm_clock_rate/mean", "Clock Rate", "frequency", *mhz * 1e6);
  }
  const rates rate = rates_of(r, devices);
  if (rate.items_per_s) add("bw/item_rate", "Elem/s", "item_rate", *rate.items_per_s);
  if (rate.bytes_per_s) {
    add("bw/global/bytes_per_second", "GlobalMem BW", "byte_rate", *rate.bytes_per_s);
  }
  if (const auto percent = rate.peak_bandwidth_percent) {
    add("bw/global/utilization", "BWUtil", "percentage", *percent / 100);
  }
  return all;
}

}  // namespace bench::detail
