#include "benchctl/history/fitting.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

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

/// If each of the newest `count` runs would be odd at the time `level`, and all are on one side of
/// it, this is the value among them that is nearest to it.
std::optional<double> least_departure(const std::vector<double>& values, std::size_t count,
                                      double level, double noise) {
  const auto [low, high] = std::minmax_element(&values[values.size() - count], &values.back() + 1);
  if (*low > level + (odd_sigmas * noise)) return *low;
  if (*high < level - (odd_sigmas * noise)) return *high;
  return std::nullopt;
}

/// Odd runs show how easily the machine is disturbed. But a streak that has left the earlier level
/// and not come back may be a change, so it does not count, however much its runs differ.
std::size_t count_disturbances(const screened_series& screened, const std::vector<double>& values) {
  std::size_t first = values.size();
  for (std::size_t count = 1; count <= most_reach && count + 3 <= values.size(); ++count) {
    const std::size_t start = values.size() - count;
    const double level = quantile_near(values, start - 2, 1, 0.5);  // of the three runs before
    if (least_departure(values, count, level, screened.noise[start])) first = start;
  }
  const auto streak = screened.odd.begin() + static_cast<std::ptrdiff_t>(first);
  return static_cast<std::size_t>(std::count(screened.odd.begin(), streak, true));
}

/// The newest runs have no later ones to sway the median. If all of them are odd in one direction,
/// they are believed a run sooner than a streak in the middle would be, as far as all of them go.
void keep_newest_streak(screened_series& screened, const std::vector<double>& values,
                        std::size_t reach) {
  const double median = quantile_near(values, values.size() - 1, reach, 0.5);
  const double noise = screened.noise.back();
  const auto least = least_departure(values, reach, median, noise);
  if (!least) return;
  for (std::size_t i = values.size() - reach; i < values.size(); ++i) {
    screened.values[i] = std::abs(values[i] - *least) < odd_sigmas * noise ? values[i] : *least;
    screened.odd[i] = false;
  }
  screened.shortest_level = reach;
}

}  // namespace

screened_series screen_outliers(const std::vector<double>& values) {
  const std::vector<double> noise = local_noise(values);
  screened_series screened = filter(values, noise, least_reach);
  const std::size_t reach = reach_for(count_disturbances(screened, values), values.size());
  if (reach > least_reach) screened = filter(values, noise, reach);
  keep_newest_streak(screened, values, reach);
  return screened;
}

}  // namespace bench::detail
