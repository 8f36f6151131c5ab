#include "benchctl/history/changes.hpp"

#include "benchctl/history/fitting.hpp"
#include "model/containers.hpp"

#include <cmath>

// Times are fitted as logarithms, so that a difference is a ratio.

namespace bench::detail {
namespace {

/// The fit at one of the points.
struct level {
  double log_ns = 0;
  double error = 0;
};

/// A change in the fit, between the points `first - 1` and `last`.
struct movement {
  change_kind kind;
  std::size_t first;
  std::size_t last;
  level before;
  level after;

  [[nodiscard]] double size() const { return after.log_ns - before.log_ns; }
};

/// Whether `a` is above `b` by the threshold, and by more than their errors can explain.
bool exceeds(const level& a, const level& b, double threshold) {
  constexpr double sigmas = 4;
  const double difference = a.log_ns - b.log_ns;
  return difference > threshold && difference > sigmas * std::hypot(a.error, b.error);
}

/// A jump above the threshold is a step. Slopes and smaller jumps that follow each other in one
/// direction make one drift, so that a curve or a creep of small steps is reported once.
std::vector<movement> movements_of(const std::vector<segment>& segments,
                                   const std::vector<weighted_point>& points, double threshold) {
  std::vector<movement> list;
  bool drifting = false;
  const auto add = [&](const movement& next) {
    const bool gradual = next.kind == change_kind::drift || std::abs(next.size()) <= threshold;
    if (gradual && drifting && next.size() * list.back().size() > 0) {
      list.back() = {change_kind::drift, list.back().first, next.last, list.back().before,
                     next.after};
    } else {
      list.push_back(next);
    }
    drifting = gradual;
  };
  level previous;
  bool sloped = false;
  for (const segment& s : segments) {
    const level start{s.at(points[s.begin].x), s.error};
    const level end{s.at(points[s.end - 1].x), s.error};
    if (s.begin > 0 && !s.joined) add({change_kind::step, s.begin, s.begin, previous, start});
    if (s.slope != 0) {
      add(s.joined ? movement{change_kind::drift, s.begin, s.end - 1, previous, end}
                   : movement{change_kind::drift, s.begin + 1, s.end - 1, start, end});
    } else if (sloped) {
      drifting = false;  // it has levelled off
    }
    sloped = s.slope != 0;
    previous = end;
  }
  return list;
}

}  // namespace

trend find_changes(const std::vector<series_point>& series, double threshold_percent) {
  if (series.size() < least_runs_judged) return {};
  const double origin = std::log(series.front().ns);  // small values keep the sums accurate
  const auto logs = mapped(series, [&](const series_point& p) { return std::log(p.ns) - origin; });

  const screened_series screened = screen_outliers(logs);
  std::vector<weighted_point> points;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (screened.odd[i]) continue;
    const double variance = screened.noise[i] * screened.noise[i];
    points.push_back({static_cast<double>(series[i].run), screened.values[i], 1 / variance});
  }
  if (points.empty()) return {};
  const std::vector<segment> segments = fit_segments(points, screened.shortest_level);

  const auto run_of = [&](std::size_t i) { return static_cast<std::size_t>(points[i].x); };
  const auto ns_of = [&](double log_ns) { return std::exp(origin + log_ns); };
  trend found;
  for (const segment& s : segments) {
    for (const std::size_t i : {s.begin, s.end - 1}) {
      found.fit.push_back({run_of(i), ns_of(s.at(points[i].x))});
    }
  }

  const double threshold = std::log1p(threshold_percent / 100);
  const level now{segments.back().at(points.back().x), segments.back().error};
  level best;
  for (const movement& m : movements_of(segments, points, threshold)) {
    if (std::abs(m.size()) <= threshold) continue;
    const bool standing =
        m.size() > 0 && (now.log_ns >= m.after.log_ns || exceeds(now, m.before, threshold));
    // Of earlier levels that are equally good, the latest says best when the loss began.
    if (standing && (!found.slower_since || !exceeds(m.before, best, threshold))) {
      found.slower_since = found.changes.size();
      best = m.before;
    }
    found.changes.push_back({m.kind, run_of(m.first - 1), run_of(m.first), run_of(m.last),
                             ns_of(m.before.log_ns), ns_of(m.after.log_ns), standing});
  }
  return found;
}

}  // namespace bench::detail
