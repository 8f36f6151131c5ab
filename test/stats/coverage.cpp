// The interval's promise, checked with the stopping rule applied. `test_stats "[table]"` prints
// the table that docs/performance.md sums up.
#include "stats/estimate.hpp"
#include "stats/stopping.hpp"
#include "support/catch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace {

using namespace bench::detail;

/// Draws from the engine's bits alone: the standard distributions differ between libraries.
class noise {
 public:
  bool chance(double p) { return uniform() < p; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }
  /// A first-order autoregressive series of unit variance.
  double correlated(double r) { return last_ = r * last_ + std::sqrt(1 - r * r) * normal(); }
  /// Starts a series that is independent of the last.
  void restart() { last_ = normal(); }

 private:
  double uniform() { return std::ldexp(static_cast<double>(engine_() >> 11U), -53); }

  std::mt19937_64 engine_{2024};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  double last_ = 0;
};

struct shape {
  const char* name;
  double (*draw)(noise&);  ///< with a spread of about 1
  double tick_ns = 0;
  bool symmetric = false;  ///< about 0
};

double normal(noise& n) { return n.normal(); }

double second_mode(noise& n, double share, double distance) {
  const double offset = n.chance(share) ? distance : 0;
  return offset + 0.2 * n.normal();
}

double with_outliers(noise& n) {
  const double offset = n.chance(0.05) ? 50 : 0;
  return offset + n.normal();
}

const std::array<shape, 9> shapes{{
    {"normal", normal, 0, true},
    {"32 ns ticks", normal, 32},
    {"two equal modes", [](noise& n) { return second_mode(n, 0.5, 2); }},
    {"a quarter in a slow mode", [](noise& n) { return second_mode(n, 0.25, 3); }},
    {"log-normal", [](noise& n) { return std::exp(n.normal()) / 2; }},
    {"5% outliers at 50 times the spread", with_outliers},
    {"AR(1), 0.5", [](noise& n) { return n.correlated(0.5); }, 0, true},
    {"AR(1), 0.8", [](noise& n) { return n.correlated(0.8); }, 0, true},
    {"AR(1), 0.8, in 32 ns ticks", [](noise& n) { return n.correlated(0.8); }, 32},
}};

constexpr std::array<double, 4> spreads_ns{10, 30, 60, 100};

struct population {
  shape form;
  double spread_ns;
  double centre_ns = 3018;  ///< between two ticks; the target here is ±50 ns

  double draw(noise& n) const {
    const double time = centre_ns + spread_ns * form.draw(n);
    return form.tick_ns > 0 ? form.tick_ns * std::round(time / form.tick_ns) : time;
  }

  /// Found without the code under test.
  double trimmed_mean(noise& n) const {
    if (form.symmetric) return centre_ns;
    constexpr int fifth = 8000;
    std::vector<double> all(std::size_t{5} * fifth);
    for (double& time : all) time = draw(n);
    std::nth_element(all.begin(), all.begin() + fifth, all.end());
    std::nth_element(all.begin() + fifth, all.end() - fifth, all.end());
    return std::accumulate(all.begin() + fifth, all.end() - fifth, 0.0) / (3 * fifth);
  }
};

struct outcome {
  double coverage;
  double median_samples;
};

outcome simulate(const population& source, int trials) {
  constexpr std::size_t never_closed = 5000;
  const bench::settings defaults;
  noise n;
  const double truth = source.trimmed_mean(n);
  double covered = 0;
  std::vector<double> counts;
  for (int trial = 0; trial < trials; ++trial) {
    n.restart();
    stopping rule{defaults, 0};
    std::vector<double> samples;
    while (!rule.check(samples, {}) && samples.size() < never_closed) {
      samples.push_back(source.draw(n));
    }
    if (samples.size() == never_closed) FAIL("the interval did not close");
    const bench::timing t = summarize(samples);
    if (t.ci_low <= truth && truth <= t.ci_high) ++covered;
    counts.push_back(static_cast<double>(samples.size()));
  }
  return {covered / trials, median(counts)};
}

}  // namespace

TEST_CASE("the interval at the stop covers the true value at least 90% of the time") {
  for (const shape& form : shapes) {
    for (const double spread_ns : spreads_ns) {
      CAPTURE(form.name, spread_ns);
      CHECK(simulate({form, spread_ns}, 500).coverage >= 0.9);
    }
  }
}

TEST_CASE("steady series stop at or near the minimum") {
  const shape& ticks = shapes[1];
  CHECK(simulate({ticks, 1000, 1e6}, 200).median_samples == 10);
  CHECK(simulate({ticks, 30}, 200).median_samples <= 12);
  CHECK(simulate({ticks, 100}, 200).median_samples <= 50);
}

TEST_CASE("coverage and median sample count", "[.][table]") {
  for (const shape& form : shapes) {
    fmt::print("| {} |", form.name);
    for (const double spread_ns : spreads_ns) {
      const outcome seen = simulate({form, spread_ns}, 5000);
      fmt::print(" {:.0f}% ({:.0f}) |", 100 * seen.coverage, seen.median_samples);
      CHECK(seen.coverage >= 0.9);
    }
    fmt::print("\n");
  }
}
