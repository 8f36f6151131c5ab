#include "sample/warm_up.hpp"

#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// Whether the two halves of a series agree, to within the precision asked for or their own noise.
bool is_steady(const series& kept, const settings& config) {
  const std::vector<double>& ns = kept.ns;
  const auto middle = ns.begin() + static_cast<std::ptrdiff_t>(ns.size() / 2);
  const double early = trimmed_mean({ns.begin(), middle});
  const double late = trimmed_mean({middle, ns.end()});

  // The steps between neighbours measure the noise without the drift. For normal noise, this bound
  // is three standard errors of the difference between the two halves.
  std::vector<double> steps;
  for (std::size_t i = 1; i < ns.size(); ++i) steps.push_back(std::abs(ns[i] - ns[i - 1]));
  const double noise = 7 * trimmed_mean(steps) / std::sqrt(static_cast<double>(ns.size()));
  return std::abs(early - late) <= std::max({late * config.precision_percent / 100,
                                             config.precision_floor.count(), noise, kept.tick_ns});
}

}  // namespace

bool warm_up::is_over(series& kept, const settings& config) {
  if (kept.size() < window_) return false;
  drifting_ = !is_steady(kept, config);
  if (!drifting_) return true;
  kept.keep_last(window_ / 2);
  window_ += window_ / 2;
  return false;
}

}  // namespace bench::detail
