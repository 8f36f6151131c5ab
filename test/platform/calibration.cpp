#include "cuda/timing/calibration.hpp"
#include "support/catch.hpp"

#include <random>

using namespace bench;
using namespace bench::detail;

namespace {

constexpr double spin_ns = 1300;
constexpr double gap_ns = 900;
constexpr double events_ns = 2300;
constexpr double graph_launch_ns = 1500;
constexpr double after_flush_ns = 200;

/// What events read around some kernels of one duration, on an ideal GPU.
double event_time(const spin_chain& chain, double kernel_ns) {
  const auto kernels = static_cast<double>(chain.length);
  return events_ns + kernels * kernel_ns + (chain.flush == flush_mode::none ? 0 : after_flush_ns) +
         (chain.path != launch_path::stream ? graph_launch_ns : (kernels - 1) * gap_ns);
}

/// The time of one 10 µs call, as a backend with these traits would report it.
double reported(const backend_traits& traits, bool isolated, std::size_t calls) {
  calibration_plan plan = plan_calibration(traits, isolated, flush_mode::clean, calls);
  const auto overhead = calibrate(
      plan, {}, 0, [](const spin_chain& c) { return chain_time{event_time(c, spin_ns)}; });
  plan.timed.length = calls;
  return (event_time(plan.timed, 10'000) - overhead.time.count()) / static_cast<double>(calls);
}

}  // namespace

TEST_CASE("calibration leaves a call's duration, and in a queued batch its gap too") {
  backend_traits cold;
  cold.flushed = true;
  backend_traits hot;
  hot.batched = true;
  backend_traits graph = hot;
  graph.captured = true;

  CHECK(reported({}, false, 1) == Approx(10'000));
  CHECK(reported(cold, false, 1) == Approx(10'000));
  CHECK(reported(hot, true, 1) == Approx(10'000));
  for (const std::size_t calls : {1U, 4U, 128U}) {
    CHECK(reported(hot, false, calls) == Approx(10'000 + gap_ns));
    CHECK(reported(graph, false, calls) == Approx(10'000));
  }
}

TEST_CASE("a graph that is replayed only once is calibrated as one") {
  const auto slow_upload = [](const spin_chain& c) {
    return chain_time{event_time(c, spin_ns + (c.path == launch_path::uploaded_graph ? 220 : 0))};
  };
  backend_traits graph;
  graph.captured = true;
  const auto overhead = [&](bool isolated) {
    return calibrate(plan_calibration(graph, isolated, flush_mode::none, 1), {}, 0, slow_upload);
  };
  CHECK(overhead(false).time.count() == Approx(events_ns + graph_launch_ns));
  CHECK(overhead(true).time.count() == Approx(events_ns + graph_launch_ns + 220));
}

TEST_CASE("the calibration's interval holds the overhead, despite noise and interruptions") {
  std::mt19937 random{3};
  std::normal_distribution noise{0.0, 60.0};
  const auto disturbed = [&](const spin_chain& chain) {
    return chain_time{event_time(chain, spin_ns) + noise(random) +
                      (random() % 50 == 0 ? 20'000 : 0)};
  };
  int held = 0;
  int close = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto found =
        calibrate(plan_calibration({}, false, flush_mode::none, 1), {}, random(), disturbed);
    const double error = std::abs(found.time.count() - events_ns);
    held += error <= found.uncertainty.count() ? 1 : 0;
    close += error <= 100 ? 1 : 0;
  }
  CHECK(held >= 180);
  CHECK(close >= 190);
}
