#include "simulated_history.hpp"
#include "support/catch.hpp"

using namespace bench::detail;
using namespace bench::test;

namespace {

/// The trend of 100 runs with 0.4% noise. `shape` gives each run's true time.
trend trend_of(const std::function<double(std::size_t)>& shape, double threshold_percent = 1) {
  history_simulator simulator{std::mt19937_64{7}};
  return find_changes(simulator.draw(shape), threshold_percent);
}

/// Holds each time for an equal share of the runs.
trend trend_of_levels(const std::vector<double>& times, double threshold_percent = 1) {
  return trend_of([&](std::size_t run) { return times[run * times.size() / 100]; },
                  threshold_percent);
}

}  // namespace

// A quick guard. The program history_rates counts the published rates from many more trials.
TEST_CASE("planted changes are found, and nothing else, under each kind of noise") {
  constexpr int trials = 10;
  std::uint64_t seed = 1000;
  for (const history_shape& shape : history_shapes) {
    int right = 0;
    int all = 0;
    for (const history_noise& noise : history_noises) {
      right += count_right(shape, noise, trials, ++seed);
      all += trials;
    }
    CAPTURE(shape.name);
    CHECK(right >= 0.93 * all);
  }
}

TEST_CASE("under 1% of flat series are flagged, however large and uneven their noise") {
  history_simulator simulator{std::mt19937_64{2}};
  simulator.sigma = 0.03;  // far above the threshold, which so gives no help
  int flagged = 0;
  for (int i = 0; i < 400; ++i) {
    simulator.runs = simulator.between(least_runs_judged, 60);
    simulator.degrees_of_freedom = i % 2 == 0 ? 0 : 3;
    simulator.odd = i % 3 == 0 ? 0.1 : 0;
    flagged += finds_steps(simulator, {}) ? 0 : 1;
  }
  CHECK(flagged < 4);
}

TEST_CASE("a single odd run is never a change, wherever it falls") {
  history_simulator simulator{std::mt19937_64{3}};
  simulator.runs = GENERATE(6U, 9U, 30U);
  simulator.sigma = GENERATE(1e-12, 0.004);
  for (std::size_t odd = 0; odd < simulator.runs; ++odd) {
    for (const double ratio : {0.001, 1.03, 1.3, 1000.0}) {
      CAPTURE(simulator.runs, simulator.sigma, odd, ratio);
      const auto series = simulator.draw([&](std::size_t run) { return run == odd ? ratio : 1; });
      REQUIRE(find_changes(series).changes.empty());
    }
  }
}

TEST_CASE("a large slowdown is found in its second run") {
  const trend found = trend_of([](std::size_t run) { return run >= 98 ? 1.1 : 1; });
  REQUIRE(found.changes.size() == 1);
  CHECK(found.changes[0].run == 98);
}

TEST_CASE("a large slowdown is found from its second run on, even if its runs disagree") {
  using times = std::vector<double>;
  const std::size_t first = GENERATE(30U, 100U);
  // A time that only the newest run has is not believed yet.
  const auto [newest, now] = GENERATE(table<times, double>({{times{1.1, 1.1}, 1.1},
                                                            {times{3, 1.3}, 1.3},
                                                            {times{1.3, 1.3, 2, 2}, 2},
                                                            {times{1.3, 2, 2, 2, 2}, 2},
                                                            {times{1.3, 1.3, 1.3, 12}, 1.3},
                                                            {times{1.3, 1.7, 2.2, 3}, 2.2},
                                                            {times{1.5, 2, 1.7, 2.2, 1.6}, 1.7}}));
  times shape(first, 1);
  shape.insert(shape.end(), newest.begin(), newest.end());
  CAPTURE(first, shape.back(), now);
  history_simulator simulator{std::mt19937_64{7}, shape.size()};
  const trend found = find_changes(simulator.draw([&](std::size_t run) { return shape[run]; }));
  REQUIRE(found.slower_since == 0U);
  CHECK(found.changes.at(0).run == first);
  CHECK(found.fit.back().ns == Approx(20e3 * now).epsilon(0.02));
}

TEST_CASE("an odd run long ago hides no slowdown in the newest runs") {
  history_simulator simulator{std::mt19937_64{7}, GENERATE(15U, 20U, 40U)};
  const std::size_t first = simulator.runs - GENERATE(2U, 3U, 4U);
  const trend found = find_changes(
      simulator.draw([&](std::size_t run) { return run == 3 || run >= first ? 1.3 : 1; }));
  REQUIRE(found.changes.size() == 1);
  CHECK(found.changes[0].run == first);
}

TEST_CASE("a result is slower now if it is above its best earlier level") {
  const auto since = [](const std::vector<double>& times) {
    const trend found = trend_of_levels(times);
    return found.slower_since ? found.changes.at(*found.slower_since).run : 0;
  };
  CHECK(since({1, 1.3}) == 50);
  CHECK(since({1.3, 1}) == 0);
  CHECK(since({1, 1.3, 1.3, 1}) == 0);
  CHECK(since({1, 1.3, 1.1, 1.1}) == 25);
  CHECK(since({1, 1.1, 1.2, 1.3}) == 25);
  CHECK(since({2, 1, 1.3, 1.3}) == 50);
  CHECK(since({1, 1.3, 1, 1.1}) == 75);
}

TEST_CASE("the threshold hides smaller steps, but not their sum") {
  CHECK(trend_of_levels({1, 1.03}, 5).changes.empty());
  const trend creeping = trend_of_levels({1, 1.03, 1.06, 1.09}, 5);
  REQUIRE(creeping.changes.size() == 1);
  CHECK(creeping.changes[0].kind == change_kind::drift);
  CHECK(creeping.changes[0].ratio() == Approx(1.09).margin(0.005));
}

TEST_CASE("a step is told from the drift around it") {
  const trend found = trend_of([](std::size_t run) {
    return (1 + (0.001 * static_cast<double>(run))) * (run >= 50 ? 1.1 : 1);
  });
  REQUIRE(found.changes.size() == 3);
  CHECK(found.changes[0].kind == change_kind::drift);
  CHECK(found.changes[1].kind == change_kind::step);
  CHECK(found.changes[1].run == 50);
  CHECK(found.changes[1].ratio() == Approx(1.1).margin(0.01));
  CHECK(found.changes[2].last_run == 99);
}

TEST_CASE("any positive times give changes in order, and a finite fit") {
  history_simulator simulator{std::mt19937_64{4}};
  const std::vector<double> times{1e-300, 1, 1.001, 2, 1e300};
  for (int i = 0; i < 200; ++i) {
    simulator.runs = simulator.between(0, 40);
    double time = 1;
    const trend found = find_changes(simulator.draw([&](std::size_t) {
      return time = simulator.chance(0.02 * (i % 25)) ? times[simulator.between(0, 4)] : time;
    }));
    std::size_t last = 0;
    for (const change& c : found.changes) {
      REQUIRE((last <= c.previous_run && c.previous_run < c.run && c.run <= c.last_run));
      last = c.last_run;
    }
    for (const series_point& p : found.fit) REQUIRE(std::isfinite(p.ns));
  }
}
