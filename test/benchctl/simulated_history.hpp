#pragma once

#include "benchctl/history/changes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

// Simulated histories of one result, and what `find_changes` should make of each.

namespace bench::test {

/// Draws the histories. The noise is relative, and all but `sigma` is off by default.
struct history_simulator {
  std::mt19937_64 random;
  std::size_t runs = 100;
  double sigma = 0.004;
  double degrees_of_freedom = 0;  ///< of Student's t, scaled to `sigma`; 0 for normal noise
  double correlation = 0;         ///< of the noise from one run to the next
  double missing = 0;             ///< the share of runs without a time
  double odd = 0;                 ///< the share of runs that are 20% slower

  std::size_t between(std::size_t low, std::size_t high) {
    return std::uniform_int_distribution<std::size_t>{low, high}(random);
  }

  bool chance(double probability) { return std::bernoulli_distribution{probability}(random); }

  double noise() {
    if (degrees_of_freedom == 0) return std::normal_distribution{0.0, sigma}(random);
    return sigma * std::sqrt(1 - (2 / degrees_of_freedom)) *
           std::student_t_distribution{degrees_of_freedom}(random);
  }

  /// `shape` gives each run's true time, relative to 20 µs.
  std::vector<detail::series_point> draw(const std::function<double(std::size_t)>& shape) {
    std::vector<detail::series_point> series;
    double error = noise();
    for (std::size_t run = 0; run < runs; ++run) {
      error = (correlation * error) + (std::sqrt(1 - (correlation * correlation)) * noise());
      const double ns = 20e3 * shape(run) * std::exp(error) * (chance(odd) ? 1.2 : 1);
      if (!chance(missing)) series.push_back({run, ns});
    }
    return series;
  }
};

struct planted_step {
  std::size_t run;
  double ratio;
};

/// Whether exactly these steps are found, each within one timed run and 1% of its ratio.
inline bool finds_steps(history_simulator& s, const std::vector<planted_step>& steps) {
  const auto series = s.draw([&](std::size_t run) {
    double time = 1;
    for (const planted_step& step : steps) time *= run >= step.run ? step.ratio : 1;
    return time;
  });
  const auto place = [&](std::size_t run) {
    return std::count_if(series.begin(), series.end(), [&](const auto& p) { return p.run < run; });
  };
  const auto changes = detail::find_changes(series).changes;
  return std::equal(steps.begin(), steps.end(), changes.begin(), changes.end(),
                    [&](const planted_step& step, const detail::change& c) {
                      return c.kind == detail::change_kind::step &&
                             std::abs(place(c.run) - place(step.run)) <= 1 &&
                             std::abs((c.ratio() / step.ratio) - 1) < 0.01;
                    });
}

/// Whether 0.1% a run, from `first` to `last`, is found as one drift, within 1% of its ratio.
inline bool finds_drift(history_simulator& s, std::size_t first, std::size_t last) {
  const auto shape = [&](std::size_t run) {
    return 1 + (0.001 * static_cast<double>(std::clamp(run, first, last) - first));
  };
  const auto changes = detail::find_changes(s.draw(shape)).changes;
  return changes.size() == 1 && changes[0].kind == detail::change_kind::drift &&
         std::abs((changes[0].ratio() / shape(last)) - 1) < 0.01;
}

/// One kind of history. `trial` draws one, and says whether the analysis was right about it.
struct history_shape {
  const char* name;
  bool (*trial)(history_simulator&);
};

inline const std::vector<history_shape> history_shapes{
    {"flat", [](history_simulator& s) { return finds_steps(s, {}); }},
    {"one odd run",
     [](history_simulator& s) {
       const std::size_t odd = s.between(0, s.runs - 1);
       const double ratio =
           std::pow(1.02, std::pow(2.0, s.between(0, 7)) * (s.chance(0.5) ? 1 : -1));
       const auto shape = [&](std::size_t run) { return run == odd ? ratio : 1; };
       return detail::find_changes(s.draw(shape)).changes.empty();
     }},
    {"2% step",
     [](history_simulator& s) {
       return finds_steps(s, {{s.between(5, s.runs - 5), s.chance(0.5) ? 1.02 : 1 / 1.02}});
     }},
    {"2% step, undone",
     [](history_simulator& s) {
       const std::size_t first = s.between(10, s.runs / 2);
       return finds_steps(s, {{first, 1.02}, {s.between(first + 10, s.runs - 10), 1 / 1.02}});
     }},
    {"three steps",
     [](history_simulator& s) {
       std::vector<planted_step> steps;
       for (const std::size_t quarter : {1U, 2U, 3U}) {
         const double ratio = 1 + (0.01 * static_cast<double>(s.between(2, 10)));
         steps.push_back(
             {(quarter * s.runs / 4) - 7 + s.between(0, 14), s.chance(0.5) ? ratio : 1 / ratio});
       }
       return finds_steps(s, steps);
     }},
    {"drift", [](history_simulator& s) { return finds_drift(s, 0, s.runs - 1); }},
    {"drift for 40 runs",
     [](history_simulator& s) {
       const std::size_t first = s.between(0, s.runs - 41);
       return finds_drift(s, first, first + 40);
     }},
};

struct history_noise {
  const char* name;
  void (*set)(history_simulator&);
};

inline const std::vector<history_noise> history_noises{
    {"normal", [](history_simulator&) {}},
    {"Student's t, 5 degrees of freedom", [](history_simulator& s) { s.degrees_of_freedom = 5; }},
    {"Student's t, 3 degrees of freedom", [](history_simulator& s) { s.degrees_of_freedom = 3; }},
    {"20% of runs missing or failed", [](history_simulator& s) { s.missing = 0.2; }},
    {"3% of runs 20% slower", [](history_simulator& s) { s.odd = 0.03; }},
    {"correlation of 0.5 between runs", [](history_simulator& s) { s.correlation = 0.5; }},
    {"normal, 365 runs", [](history_simulator& s) { s.runs = 365; }},
};

/// In how many of `trials` histories the analysis is right.
inline int count_right(const history_shape& shape, const history_noise& noise, int trials,
                       std::uint64_t seed) {
  history_simulator simulator{std::mt19937_64{seed}};
  noise.set(simulator);
  int right = 0;
  for (int i = 0; i < trials; ++i) right += shape.trial(simulator) ? 1 : 0;
  return right;
}

}  // namespace bench::test
