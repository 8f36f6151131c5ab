#include "benchctl/history/outliers.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// Times that repeat exactly would otherwise make any difference infinitely significant.
constexpr double least_noise = 0.0005;
/// The noise near a run is estimated from this many runs on either side.
constexpr std::size_t noise_reach = 15;
/// In standard deviations from the running median: where a value is limited, and where it is odd.
constexpr double limit_sigmas = 3;
constexpr double odd_sigmas = 5;
/// The running median reaches at least and at most this many runs to either side.
constexpr std::size_t least_reach = 2;
constexpr std::size_t most_reach = 8;
/// The chance allowed for odd runs to fall so close together that they sway the running median.
constexpr double streak_chance = 0.002;

/// A quantile of the values within `reach` of `centre`. At either end the window keeps its width.
double quantile_near(const std::vector<double>& values, std::size_t centre, std::size_t reach,
                     double fraction) {
  const std::size_t width = std::min((2 * reach) + 1, values.size());
  const double* first = &values[std::min(centre - std::min(centre, reach), values.size() - width)];
  std::vector<double> window(first, first + width);
  const auto rank = static_cast<std::size_t>(fraction * static_cast<double>(width - 1));
  std::nth_element(window.data(), &window[rank], window.data() + width);
  return window[rank];
}

/// Differences between neighbours are hardly affected by steps and drifts. Their 80th percentile
/// is used, not their median, so that a time that often takes a second value counts as noisy.
std::vector<double> local_noise(const std::vector<double>& values) {
  constexpr double fraction = 0.8;
  constexpr double sigmas_at_fraction = 1.812;  // of the absolute difference of two normal values
  std::vector<double> differences(values.size() - 1);
  for (std::size_t i = 0; i < differences.size(); ++i) {
    differences[i] = std::abs(values[i + 1] - values[i]) / sigmas_at_fraction;
  }
  const double overall =
      std::max(least_noise, quantile_near(differences, 0, differences.size(), fraction));
  std::vector<double> noise(values.size());
  for (std::size_t i = 0; i < noise.size(); ++i) {
    noise[i] = std::max(overall, quantile_near(differences, i, noise_reach, fraction));
  }
  return noise;
}

screened_series filter(const std::vector<double>& values, const std::vector<double>& noise,
                       std::size_t reach) {
  screened_series screened{values, noise, std::vector<bool>(values.size()),
                           std::max(reach, least_reach + 1)};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double median = quantile_near(values, i, reach, 0.5);
    const double band = limit_sigmas * noise[i];
    screened.values[i] = std::clamp(values[i], median - band, median + band);
    screened.odd[i] = std::abs(values[i] - median) > odd_sigmas * noise[i];
  }
  return screened;
}

/// The more odd runs a series has, the longer the streaks that they form by chance.
std::size_t reach_for(std::size_t odd_runs, std::size_t runs) {
  const auto count = static_cast<double>(runs);
  const double rate = odd_runs > 1 ? static_cast<double>(odd_runs - 1) / count : 0;
  // The expected number of windows of 2 * reach + 1 runs in which most are odd.
  double windows = count * rate;
  std::size_t reach = 0;
  while (reach < least_reach || (windows > streak_chance && reach < most_reach)) {
    ++reach;
    windows *= rate * (4 - (2 / static_cast<double>(reach)));
  }
  return std::min(reach, (runs - 1) / 2);
}

/// The newest runs have no later ones to sway the median. If they are odd and agree with each
/// other, they are believed a run sooner than a streak in the middle would be.
void keep_newest_streak(screened_series& screened, const std::vector<double>& values,
                        std::size_t reach) {
  const std::size_t first = values.size() - reach;
  for (std::size_t i = first; i < values.size(); ++i) {
    const bool agrees = std::abs(values[i] - values.back()) < odd_sigmas * screened.noise[i];
    if (!screened.odd[i] || !agrees) return;
  }
  for (std::size_t i = first; i < values.size(); ++i) {
    screened.values[i] = values[i];
    screened.odd[i] = false;
  }
  screened.shortest_level = reach;
}

}  // namespace

screened_series screen_outliers(const std::vector<double>& values) {
  const std::vector<double> noise = local_noise(values);
  screened_series screened = filter(values, noise, least_reach);
  const auto odd_runs = std::count(screened.odd.begin(), screened.odd.end(), true);
  const std::size_t reach = reach_for(static_cast<std::size_t>(odd_runs), values.size());
  if (reach > least_reach) screened = filter(values, noise, reach);
  keep_newest_streak(screened, values, reach);
  return screened;
}

}  // namespace bench::detail
