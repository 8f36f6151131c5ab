// Warm-up, batches, stopping, calibration and clocks.

#include "script.hpp"

#include <bench/rotating.hpp>

#include <random>

using namespace script;

TEST_CASE_METHOD(rig, "a steady kernel stops at the minimum, less the timer's overhead") {
  const result r = time(10us);
  CHECK(ns(r) == Approx(10'000));
  CHECK(r.sample_count == how.min_samples);
  CHECK(r.stop == stop_reason::precision);
  CHECK(r.regime == regime::rested);
  CHECK(r.gated);
  CHECK(r.warnings.empty());
  CHECK(r.calibration->raw_ns == Approx(12'000));
  CHECK(*r.time_ns->ci_high >= 10'020);  // the calibration's share
  constexpr double for_host_time = 20 * 10e-6;
  CHECK(r.wall_s == Approx(12 * 10e-6 + 11 * 50e-6 + for_host_time).margin(20e-6));
  CHECK(ranges == std::vector<std::string>{"b", "rehearsal", "warm-up", "calibration", "sampling",
                                           "host time"});
  CHECK(open_ranges == 0);
}

TEST_CASE_METHOD(rig, "a noisy kernel is sampled until its interval closes") {
  std::mt19937 random{1};
  std::normal_distribution noise{100'000.0, 5'000.0};
  const result r = time([&](int) { return nanoseconds{noise(random)}; });
  CHECK(r.stop == stop_reason::precision);
  CHECK(r.sample_count > result::max_kept_samples);
  CHECK(r.samples_ns.size() == result::max_kept_samples);
  CHECK(*r.time_ns->ci_high - ns(r) <= 0.005 * ns(r));
  CHECK(ns(r) == Approx(100'000).epsilon(0.01));
}

TEST_CASE_METHOD(rig, "only the default precision gives way to that on which processes agree") {
  std::mt19937 random{1};
  std::normal_distribution noise{10'000.0, 200.0};
  const auto half_width = [&] {
    const result r = time([&](int) { return nanoseconds{noise(random)}; });
    CHECK(r.warnings.empty());
    return *r.time_ns->ci_high - ns(r);
  };
  CHECK(half_width() == Approx(120).margin(35));
  SECTION("a percentage") { how.precision_percent = 0.4; }
  SECTION("a contest") { competes = true; }
  SECTION("a floor") { how.precision_floor = 40ns; }
  CHECK(half_width() <= 50.5);
}

TEST_CASE_METHOD(rig, "a steady variant is not sampled for the sake of a noisy one") {
  const std::size_t noisy = GENERATE(0U, 1U);
  std::mt19937 random{1};
  const auto results = run_all([&](state& s) {
    for (const std::size_t i : {0U, 1U}) {
      std::normal_distribution noise{100'000.0, i == noisy ? 3000.0 : 50.0};
      s.variant(std::to_string(i),
                [&, noise]() mutable { on().queue(nanoseconds{noise(random)}); });
    }
    s.measure();
  });
  CHECK(results.at(noisy).sample_count > 500);
  CHECK(results.at(1 - noisy).sample_count <= 32);
  const speedup& found = results.at(1).speedup.value();
  CHECK(found.estimate == Approx(1).margin(0.003));
  CHECK(*found.ci_high - found.estimate <= 0.0021);
}

TEST_CASE_METHOD(rig, "a fixed count and a user's rule are obeyed") {
  const auto count = GENERATE(std::size_t{1}, std::size_t{10}, std::size_t{37});
  how.samples = count;
  const result fixed = time(10us);
  CHECK(fixed.sample_count == count);
  CHECK(fixed.stop == stop_reason::samples);
  CHECK(fixed.time_ns->ci_low.has_value() == (count > 1));

  how.samples.reset();
  how.stop_when = [](const sampling_progress& p) { return p.count == 23; };
  const result ruled = time(10us);
  CHECK(ruled.sample_count == 23);
  CHECK(ruled.stop == stop_reason::rule);
}

TEST_CASE_METHOD(rig, "a long kernel ends within the time-out plus two calls") {
  how.timeout = seconds{GENERATE(0.01, 1.0, 2.0, 3.0, 7.0, 15.0)};
  kind.batched = GENERATE(false, true);
  const result r = time(2s);
  CHECK(ns(r) == Approx(2e9));
  CHECK(clock <= how.timeout + 4.001s);
  CHECK(r.stop == stop_reason::timeout);
  CHECK(warns(r, "imprecise"));
}

TEST_CASE_METHOD(rig, "warm-up lasts until the time is steady") {
  const result r = time([](int n) { return 100us * (1 + std::exp(-n / 30.0)); });
  CHECK(ns(r) == Approx(100'000).epsilon(0.01));
  CHECK_FALSE(warns(r, "unsteady"));
}

TEST_CASE_METHOD(rig, "warm-up has a cap") {
  const result r = time([](int n) { return 1ms * (1 + n / 100.0); });
  CHECK(warns(r, "unsteady"));
  CHECK(clock < how.timeout * 1.1);
}

TEST_CASE_METHOD(rig, "batches are sized to the call") {
  kind.batched = true;
  CHECK(time(1us).batch == 128);
  CHECK(time(200us).batch == 2);
  CHECK(time(1ms).batch == 1);
  CHECK(ns(time(1us)) == Approx(1000));

  on().on_observe = [](observation& call, workload&) { call.host_time = 2ms; };
  CHECK(time(1us).batch == 4);
}

TEST_CASE_METHOD(rig, "a time is never zero or less, and is flagged near the floor") {
  const result r = time([](int n) { return n <= 2 ? 100ns : -100ns; });
  CHECK(ns(r) > 0);
  CHECK(*r.time_ns->ci_low > 0);
  CHECK(warns(r, "timer-floor"));
}

TEST_CASE_METHOD(rig, "a throttled GPU is rested") {
  const auto slower_when_throttled = [&](int) {
    return clock < on().throttled_until ? 133us : 100us;
  };
  SECTION("from the start") { on().throttled_until = 0.7s; }
  SECTION("having been seen rested") {
    time(100us);
    on().throttled_until = clock + 0.7s;
  }
  const result r = time(slower_when_throttled);
  CHECK(ns(r) == Approx(100'000));
  CHECK(r.conditions.sm_clock_mhz == 2000);
  CHECK(r.warnings.empty());
}

TEST_CASE_METHOD(rig, "a clock that overshoots after a load is waited out, and sets no bar") {
  on().throttled_until = 0.1s;
  on().overshoots_until = 0.6s;
  const result r = time(100us);
  CHECK(r.conditions.sm_clock_mhz == 2000);
  CHECK(r.warnings.empty());
  CHECK(time(100us).wall_s < 0.01);
}

TEST_CASE_METHOD(rig, "a clock one step above its maximum is not waited for") {
  on().read_clock = [n = 0]() mutable { return ++n % 2 == 0 ? 2013 : 2017; };
  CHECK(time(100us).warnings.empty());
  CHECK(clock < 0.01s);
}

TEST_CASE_METHOD(rig, "a clock that hovers at a limit is waited for once, until it has settled") {
  time(100us);
  const double limit = GENERATE(1984, 2022);
  on().read_clock = [=, n = 0]() mutable { return limit + (++n % 4 < 2 ? -2 : 2); };
  const seconds onset = clock;
  for (int i = 0; i < 10; ++i) time(100us);
  CHECK(clock - onset < how.timeout);

  on().read_clock = {};
  for (int i = 0; i < 10; ++i) time(100us);
  on().throttled_until = clock + 0.5s;
  CHECK(time(100us).warnings.empty());
}

TEST_CASE_METHOD(rig, "samples taken while throttled are discarded") {
  how.samples = 30;
  const result r = time([&](int n) {
    const bool throttled = clock < on().throttled_until;
    if (n == 20) on().throttled_until = clock + 0.1s;
    return throttled ? 133us : 100us;
  });
  CHECK(r.time_ns->max == Approx(100'000));
  CHECK(r.discarded_samples == 1);
}

TEST_CASE_METHOD(rig, "a dip of the clock costs a few times its length") {
  const nanoseconds dip = GENERATE(nanoseconds{200us}, nanoseconds{2ms});
  const double undisturbed = time(100us).wall_s;
  const result r = time([&](int n) {
    if (n == 6) on().throttled_until = clock + dip;
    return clock < on().throttled_until && n != 6 ? 133us : 100us;
  });
  CHECK(r.time_ns->max == Approx(100'000));
  CHECK(r.discarded_samples == 1);
  CHECK(seconds{r.wall_s - undisturbed} < 4 * dip);
}

TEST_CASE_METHOD(rig, "a fixed count leaves out a slow start of under a microsecond") {
  how.samples = 10;
  CHECK(ns(time([](int n) { return n <= 8 ? 5900ns : 5000ns; })) == Approx(5000));
}

TEST_CASE_METHOD(rig, "a slow start that fills the first block is left out") {
  const result r = time([&](int n) {
    return (n <= 17 ? 10us : 9us) + (on().launches % 4 < 2 ? 500ns : -500ns) + n % 3 * 100ns;
  });
  CHECK(ns(r) == Approx(9100).margin(30));
  CHECK(r.sample_count <= 32);
}

TEST_CASE_METHOD(rig, "a GPU that never recovers is waited for once, and warned of each time") {
  on().throttled_until = 1h;
  const result first = time(133us);
  CHECK(warns(first, "throttled"));
  CHECK(first.wall_s > 1);
  CHECK(first.wall_s < how.timeout.count());

  const result second = time(133us);
  CHECK(ns(second) == Approx(133'000));
  CHECK(warns(second, "throttled"));
  CHECK(second.wall_s < 0.01);
}

TEST_CASE_METHOD(rig, "sustained load reports the settled time, and energy") {
  how.sustain = 3s;
  on().throttled_until = 1h;
  const result r = time([&](int) { return clock < 0.5s ? 100us : 120us; });
  CHECK(ns(r) == Approx(120'000));
  CHECK(r.regime == regime::sustained);
  CHECK(r.stop == stop_reason::sustain);
  CHECK(*r.conditions.power_w == Approx(300));
  CHECK(*r.conditions.energy_j == Approx(300 * 120e-6).epsilon(0.03));
  CHECK(r.warnings.empty());
}

TEST_CASE_METHOD(rig, "variants are interleaved, so that drift cancels in the speed-up") {
  const auto drifting = [&](nanoseconds base) {
    return [&, base] { on().queue(base * (1 + 0.02 * std::sin(clock / 20ms))); };
  };
  const auto results = run_all([&](state& s) {
    s.variant("old", drifting(100.5us)).variant("new", drifting(100us)).variant("none", [] {});
    s.measure();
  });
  REQUIRE(results.size() == 3);
  CHECK(results[1].id == "b/variant=new/scripted");
  CHECK_FALSE(results[0].speedup);
  CHECK(results[1].speedup->baseline == "old");
  CHECK(results[1].speedup->estimate == Approx(1.005).margin(0.0005));
  CHECK(*results[1].speedup->ci_low > 1);
  check_no_time(results[2], status::failed, "no GPU work");
}

TEST_CASE_METHOD(rig, "variants that warm up at different times still have a speed-up") {
  how.samples = 5;
  const bool baseline_is_late = GENERATE(false, true);
  const auto taking = [&](nanoseconds steady, bool late) {
    return [&, steady, late, calls = 0]() mutable {
      on().queue(steady * (1 + (late ? 0.05 * std::max(0, 40 - ++calls) : 0)));
    };
  };
  const auto results = run_all([&](state& s) {
    s.variant("old", taking(100us, baseline_is_late));
    s.variant("new", taking(50us, !baseline_is_late)).measure();
  });
  const speedup& found = results.at(1).speedup.value();
  CHECK(found.estimate == Approx(2).epsilon(0.01));
  CHECK(found.ci_low.value() > 1.9);
}

TEST_CASE_METHOD(rig, "a variant that fails while it is sampled fails alone") {
  int calls = 0;
  const auto results = run_all([&](state& s) {
    s.variant("good", [&] { on().queue(20us); });
    s.variant("bad", [&] { on().queue(++calls < 6 ? 10us : throw std::range_error{"x"}); });
    for (const int i : {4, 5}) {
      const auto local = [&, i] { on().queue(i * 1us); };
      s.variant(std::to_string(i), local);
    }
    s.check([] { return true; }).measure();
  });
  REQUIRE(results.size() == 4);
  check_no_time(results[1], status::failed, "x");
  CHECK(results[2].speedup->estimate == Approx(5));
  CHECK(results[3].speedup->estimate == Approx(4));
  CHECK(warns(results[2], "weak-check"));
}

TEST_CASE_METHOD(rig, "a slow first call does not fix the batch, nor the floor hide a host call") {
  kind.batched = kind.host_timed = true;
  std::mt19937 random{1};
  double level = 1;
  const result r = time([&](int n) {
    if (on().queued == 0s) level = std::uniform_real_distribution{0.7, 1.3}(random);
    return n == 1 ? 1s : level * 50ns;
  });
  CHECK(r.batch >= 1024);
  CHECK(*r.time_ns->ci_high < 1.08 * ns(r));
}

TEST_CASE_METHOD(rig, "a sustained load lasts as long as was asked, however slow the call") {
  how.sustain = 3s;
  const nanoseconds call = GENERATE(nanoseconds{10us}, nanoseconds{1500us}, nanoseconds{100ms});
  const result r = time(call);
  CHECK(ns(r) == Approx(call.count()));
  CHECK(r.wall_s == Approx(3.3).margin(0.3));
}

TEST_CASE_METHOD(rig, "a stall of the host does not pass for sustained load") {
  how.sustain = 1s;
  const auto stalling_at = [&](seconds when) {
    return time([&, when = clock + when, stalled = false](int) mutable {
      if (clock > when && !std::exchange(stalled, true)) clock += 2s;
      return 100us;
    });
  };
  const result in_warm_up = stalling_at(0.2s);
  CHECK(in_warm_up.sample_count > 90);
  CHECK(in_warm_up.warnings.empty());
  CHECK(warns(stalling_at(0.8s), "light-load"));
}

TEST_CASE_METHOD(rig, "a body that leaves the GPU idle is no sustained load") {
  how.sustain = 0.1s;
  CHECK(warns(time([&](int) { return clock += 20us, 10us; }), "light-load"));
}

TEST_CASE_METHOD(rig, "clocks and readings belong to the chosen device") {
  gpus[0].throttled_until = 1h;
  device_id = 1;
  const result r = time(10us);
  CHECK(r.id == "b/scripted/device=1");
  CHECK(r.conditions.temperature_c == 60);
  CHECK(r.warnings.empty());
  CHECK(gpus[0].calls == 0);
}

TEST_CASE_METHOD(rig, "a batch grows when the pilots prove to have been slow") {
  kind.batched = kind.host_timed = true;
  const result r = time([](int n) -> nanoseconds { return n <= 3 ? 1'000'000ns : 10ns; });
  CHECK(r.batch >= 2048);
  CHECK(ns(r) == Approx(10));
}

TEST_CASE_METHOD(rig, "variants do not pay for evicting each other, unless L2 is flushed anyway") {
  kind.flushed = GENERATE(false, true);
  int in_cache = 0;
  const auto results = run_all([&](state& s) {
    for (const int i : {1, 2}) {
      s.variant(std::to_string(i),
                [&, i] { on().queue(std::exchange(in_cache, i) == i ? 10us : 30us); });
    }
    s.measure();
  });
  for (const result& r : results) CHECK(r.time_ns->max == Approx(kind.flushed ? 30'000 : 10'000));
}

TEST_CASE_METHOD(rig, "each variant's check sees the copy that it wrote, and needs a reset") {
  const auto results = run_all([&](state& s) {
    rotating copies{s, 1 << 18, [] { return 0; }};
    for (const int written : {1, 0, 1}) {
      s.variant(std::to_string(on().calls++), [&, written](timer& t) {
        t.start();
        copies.next() = written;
        on().queue(10us);
        t.stop();
      });
    }
    s.check([&] { return copies.latest() == 1; }).measure();
  });
  CHECK(results.at(0).status == status::ok);
  check_no_time(results.at(1), status::failed, "check failed");
  CHECK(results.at(2).status == status::ok);
  CHECK(results.at(2).warnings.empty());
}

TEST_CASE_METHOD(rig, "a variant that alternates is timed in both phases") {
  const auto results = run_all([&](state& s) {
    s.variant("flat", [&] { on().queue(1200us); });
    s.variant("alternating", [&, n = 0]() mutable { on().queue(++n % 2 == 0 ? 600us : 1800us); });
    s.measure();
  });
  CHECK(ns(results.at(1)) == Approx(1'200'000).epsilon(0.01));
}

TEST_CASE_METHOD(rig, "a quick spell does not grow a slow body's batch past the budget") {
  kind.batched = kind.host_timed = true;
  time([](int n) -> nanoseconds { return n > 8 && n < 20'000 ? 1ns : 1'000'000ns; });
  CHECK(clock < 2 * how.timeout);
}
