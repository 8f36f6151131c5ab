#include "benchctl/history/fitting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

/// A slope over fewer points cannot be told from a step or two.
constexpr std::size_t shortest_slope = 10;
/// A point that has not started the best last segment within this many points is never tried
/// again, which keeps the time linear in the number of points.
constexpr std::size_t patience = 150;

/// By how much each kind of segment must lower the weighted sum of squares.
struct penalties {
  double jump;
  double slope;      ///< on top of `jump`, or alone in the first segment
  double bend;       ///< for a slope that starts where the line before it ends
  double level_off;  ///< for a level that starts where a slope ends
  double brief;      ///< on top of the others, for a level of fewer than the usual points
};

/// Schwarz's criterion, raised until about one flat series in a thousand is divided.
double jump_penalty(std::size_t count) { return 9 + (2.5 * std::log(static_cast<double>(count))); }

/// Where a step and a slope fit about equally well, these prefer the step, and a slope over the
/// whole series to one over most of it. A brief level is for a large step that another follows at
/// once, which would otherwise take an unchanged point into its segment.
penalties penalties_for(std::size_t count, double variance) {
  const double jump = jump_penalty(count);
  return {jump * variance, (jump - 2) * variance, (jump + 4) * variance, 8 * variance,
          4 * jump * variance};
}

/// Weighted sums, from which a line is fitted in constant time.
struct moments {
  double w = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;

  [[nodiscard]] moments with(const weighted_point& p) const {
    const double wx = p.weight * p.x;
    const double wy = p.weight * p.y;
    return {w + p.weight, x + wx, y + wy, xx + (wx * p.x), xy + (wx * p.y), yy + (wy * p.y)};
  }

  moments operator-(const moments& m) const {
    return {w - m.w, x - m.x, y - m.y, xx - m.xx, xy - m.xy, yy - m.yy};
  }

  /// The same sums with the origin moved to (x0, y0).
  [[nodiscard]] moments about(double x0, double y0) const {
    const double dx = x - (w * x0);
    const double dy = y - (w * y0);
    return {w, dx, dy, xx - (x0 * (x + dx)), xy - (x0 * y) - (y0 * dx), yy - (y0 * (y + dy))};
  }
};

/// The cheapest way found to divide the points before some index, and its last segment.
struct partition {
  double cost = std::numeric_limits<double>::infinity();
  segment last;
};

class partitioner {
 public:
  partitioner(const std::vector<weighted_point>& points, std::size_t shortest, double variance)
      : points_{&points},
        shortest_{shortest},
        variance_{variance},
        penalty_{penalties_for(points.size(), variance)},
        sums_(1),
        best_(points.size() + 1) {
    for (const weighted_point& p : points) sums_.push_back(sums_.back().with(p));
    best_[0].cost = -penalty_.jump;  // the first segment has no jump to pay for
  }

  std::vector<segment> solve() {
    const std::size_t count = points_->size();
    std::vector<bool> chosen(count + 1);
    std::vector<std::size_t> old_starts;
    for (std::size_t end = 1; end <= count; ++end) {
      const std::size_t recent = end - std::min(end, patience);
      if (recent > 0 && chosen[recent - 1]) old_starts.push_back(recent - 1);
      for (const std::size_t begin : old_starts) try_segments(begin, end);
      for (std::size_t begin = recent; begin < end; ++begin) try_segments(begin, end);
      chosen[best_[end].last.begin] = true;
    }
    std::vector<segment> segments;
    for (std::size_t end = count; end > 0; end = segments.back().begin) {
      segment& s = segments.emplace_back(best_[end].last);
      s.error = (s.slope != 0 ? 2 : 1) * std::sqrt(variance_ / (sums_[end] - sums_[s.begin]).w);
    }
    std::reverse(segments.begin(), segments.end());
    return segments;
  }

 private:
  /// Whether a level is a stair between the points around it, as opposed to an excursion.
  [[nodiscard]] bool leads_on(std::size_t begin, std::size_t end, double level) const {
    if (begin == 0) return false;
    const auto& points = *points_;
    return end == points.size() || (level - points[begin - 1].y) * (points[end].y - level) > 0;
  }

  void try_segments(std::size_t begin, std::size_t end) {
    const partition& before = best_[begin];
    partition& best = best_[end];
    const moments sums = sums_[end] - sums_[begin];
    const bool brief = end - begin < shortest_;
    if (brief && !leads_on(begin, end, sums.y / sums.w)) return;
    const double base = before.cost + (brief ? penalty_.brief : 0);
    // Offers the level through (x, y) and the best slope through it, at their penalties.
    const auto offer = [&](double x, double y, bool joined, double for_level, double for_slope) {
      const moments m = sums.about(x, y);
      const double level_cost = base + m.yy + for_level;
      if (level_cost < best.cost) best = {level_cost, {begin, end, y, 0, joined}};
      if (end - begin < shortest_slope) return;
      const double slope = m.xy / m.xx;
      const double slope_cost = base + m.yy - (slope * m.xy) + for_slope;
      if (slope_cost < best.cost) best = {slope_cost, {begin, end, y - (slope * x), slope, joined}};
    };
    offer(sums.x / sums.w, sums.y / sums.w, false, penalty_.jump, penalty_.jump + penalty_.slope);
    if (begin == 0) return;
    const double x = (*points_)[begin - 1].x;
    offer(x, before.last.at(x), true, penalty_.level_off, penalty_.bend);
  }

  const std::vector<weighted_point>* points_;
  std::size_t shortest_;
  double variance_;
  penalties penalty_;
  std::vector<moments> sums_;    ///< of the points before each index
  std::vector<partition> best_;  ///< likewise
};

/// The variance by which the penalties should be scaled, in the light of a fit's residuals.
double residual_variance(const std::vector<weighted_point>& points,
                         const std::vector<segment>& segments) {
  constexpr double most_correlation = 0.8;
  const auto count = static_cast<double>(points.size());
  double squares = 0;
  double products = 0;
  double previous = 0;
  double parameters = 0;
  for (const segment& s : segments) {
    parameters += s.slope != 0 ? 2 : 1;
    for (std::size_t i = s.begin; i < s.end; ++i) {
      const double residual = (points[i].y - s.at(points[i].x)) * std::sqrt(points[i].weight);
      squares += residual * residual;
      products += residual * previous;
      previous = residual;
    }
  }
  if (squares == 0) return 0;
  // Noise that persists from run to run makes a mean less certain, and fitting hides some of it.
  const double correlation =
      std::clamp((products / squares) + (parameters / count), 0.0, most_correlation);
  // A variance from few points may be small by luck. This is the likelihood ratio's allowance.
  const double freedom = count - parameters;
  const double penalty = jump_penalty(points.size());
  return squares * std::expm1(penalty / freedom) / penalty * (1 + correlation) / (1 - correlation);
}

}  // namespace

std::vector<segment> fit_segments(const std::vector<weighted_point>& points, std::size_t shortest) {
  // The weights err on the noisy side, so start below them and let the residuals raise the bar.
  constexpr double first_variance = 0.5;
  constexpr double settled = 1.05;
  shortest = std::min(shortest, points.size());
  for (double variance = first_variance;;) {
    std::vector<segment> segments = partitioner{points, shortest, variance}.solve();
    if (segments.size() == 1 && segments.front().slope == 0) return segments;
    const double found = residual_variance(points, segments);
    if (!(found > settled * variance)) return segments;
    // A fit with too many segments has few degrees of freedom left, and so overstates the need.
    variance = std::min(found, 2 * variance);
  }
}

}  // namespace bench::detail
