#include "benchctl/verdict/log_time.hpp"

#include "benchctl/verdict/noise.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// One sample says nothing of its own noise, so it is taken to be among the noisiest.
constexpr double single_sample_error = 0.1;

/// A pass that lies within this many noise floors of the others is never called disturbed.
constexpr double undisturbed_floors = 6;

/// The standard error of the samples' mean, if they are independent.
double plain_error(const result& r) {
  const timing& time = *r.time_ns;
  if (!time.stddev || !(time.mean > 0) || r.sample_count < 2) return single_sample_error;
  return *time.stddev / std::sqrt(static_cast<double>(r.sample_count)) / time.mean;
}

/// The interval of two or three samples is very wide however well they agree. They are not given a
/// larger error than a single sample unless they really scatter that much.
double error_within_process(const result& r) {
  const timing& time = *r.time_ns;
  constexpr double errors_in_interval = 2 * 1.96;
  if (!time.ci_low || !time.ci_high) return single_sample_error;
  return std::min((*time.ci_high - *time.ci_low) / errors_in_interval / time.estimate,
                  std::max(single_sample_error, plain_error(r)));
}

/// Whether the samples show a slow call after every so many calls. A few gaps may differ, where a
/// sample was discarded or another pass began.
bool slow_calls_are_periodic(const result& r) {
  const double limit = (r.time_ns->median + r.time_ns->max) / 2;
  std::vector<double> gaps;
  std::optional<std::size_t> previous;
  for (std::size_t i = 0; i < r.samples_ns.size(); ++i) {
    if (!(r.samples_ns[i] > limit)) continue;
    if (previous) gaps.push_back(static_cast<double>(i - *previous));
    previous = i;
  }
  if (gaps.size() < 3) return false;
  const double period = median(gaps);
  const auto regular = static_cast<std::size_t>(std::count(gaps.begin(), gaps.end(), period));
  return period > 1 && 4 * regular >= 3 * gaps.size();
}

/// If slow calls come at random, the mean has the usual standard error. If they are periodic, each
/// process can only have sampled one more or one fewer than its share.
double error_from_slow_calls(const result& r) {
  if (!slow_calls_are_periodic(r)) return plain_error(r);
  const timing& time = *r.time_ns;
  const double processes = std::max(1.0, static_cast<double>(r.passes_ns.size()));
  const double one_call =
      (time.max - time.median) / static_cast<double>(r.sample_count) / time.mean;
  return std::min(plain_error(r), std::sqrt(processes) * one_call / 2);
}

}  // namespace

log_time::log_time(const result& r)
    : ns{r.time_ns->estimate}, floor{noise_floor(r)}, usual{usual_noise(r)} {
  const auto is_time = [](double pass) { return pass > 0 && std::isfinite(pass); };
  if (r.passes_ns.size() > 1 && std::all_of(r.passes_ns.begin(), r.passes_ns.end(), is_time)) {
    for (const double pass : r.passes_ns) passes.push_back(std::log(pass));
    // A pass that met more slow calls than the others was not disturbed.
    const double least_distance = (undisturbed_floors * floor) + detail::mode_gap(r, 1);
    if (!r.slow_calls) passes = without_disturbed(passes, least_distance);
    disturbed = r.passes_ns.size() - passes.size();
  } else {
    passes = {std::log(ns)};
    // The interval of a result with slow calls is widened by them, and they are allowed for below.
    if (!r.slow_calls) own_error = error_within_process(r);
  }
  const spread across{passes};
  if (disturbed > 0) ns = std::exp(across.mean);
  value = std::log(ns);
  deviation = across.deviation;
  mode_gap = detail::mode_gap(r, passes.size());
  if (r.slow_calls) slow_call_error = error_from_slow_calls(r);
}

}  // namespace bench::detail
