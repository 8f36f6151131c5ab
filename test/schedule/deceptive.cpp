// Bodies whose time is easy to get wrong without noticing.

#include "script.hpp"

#include <random>

using namespace script;

TEST_CASE_METHOD(rig,
                 "every launch phase is covered, whatever the period and the launches in a call") {
  const std::size_t period = GENERATE(2U, 8U, 6U, 16U, 32U);
  const std::size_t launches = GENERATE(1U, 2U, 4U, 7U, 8U, 32U);
  // Only the random starts of many blocks move a call through a period that divides its launches.
  if (period > 8 && launches % period == 0) how.samples = 1024;
  on().launches = GENERATE(0U, 3U);
  CAPTURE(period, launches);
  const result r = time([&](int) {
    const bool slow = on().launches % period < period / 2;
    on().launches += launches - 1;
    return slow ? 8us : 7us;
  });
  CHECK(ns(r) == Approx(7500).margin(8 % period == 0 ? 10 : 250));
  CHECK(r.warnings.empty());
  if (8 % period == 0) CHECK(r.sample_count <= 16);
}

TEST_CASE("the launch phases still cancel when the noise needs many blocks") {
  constexpr unsigned trials = 40;
  unsigned held = 0;
  std::size_t samples = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    rig noisy;
    std::mt19937 random{seed};
    std::normal_distribution noise{0.0, 300.0};
    const result r = noisy.time([&](int) {
      noisy.on().launches += 4;
      return nanoseconds{(noisy.on().launches % 8 < 4 ? 8500 : 9500) + noise(random)};
    });
    held += r.time_ns->ci_low <= 9000 && 9000 <= r.time_ns->ci_high ? 1 : 0;
    samples += r.sample_count;
  }
  CHECK(held >= trials * 9 / 10);
  CHECK(samples / trials < 400);  // It takes over 600 if the phases count as noise.
}

TEST_CASE("an interval from one or two blocks holds the time, even if neighbours are alike") {
  const double correlation = GENERATE(0.0, 0.5, 0.8);
  constexpr unsigned trials = 400;
  unsigned held = 0;
  std::size_t samples = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    rig noisy;
    noisy.clock = seconds{seed};
    std::mt19937 random{seed};
    std::normal_distribution noise{0.0, 60.0};
    double drift = noise(random);
    const result r = noisy.time([&](int) {
      drift = correlation * drift + std::sqrt(1 - correlation * correlation) * noise(random);
      const bool slow = noisy.on().launches % 4 < 2;
      noisy.on().launches += seed % 8;
      return nanoseconds{(slow ? 5500 : 4500) + drift};
    });
    held += r.time_ns->ci_low <= 5000 && 5000 <= r.time_ns->ci_high ? 1 : 0;
    samples += r.sample_count;
    CHECK(r.warnings.empty());
  }
  CHECK(held >= trials * 9 / 10);
  CHECK(samples / trials < 24);
}

TEST_CASE_METHOD(rig, "a body's own period does not keep step with the launch phase") {
  const int period = GENERATE(2, 3, 4, 8, 16);
  how.precision_percent = 0.1;
  how.precision_floor = 10ns;
  // The call is slow only when both its own phase and the launch's are.
  const result r = time([&](int n) {
    return 10us + (n % period == 0 && on().launches % 8 < 4 ? 1us : 0us) + (n % 7) * 10ns;
  });
  CHECK(r.time_ns->mean == Approx(10'030 + 500.0 / period).margin(130));
}

TEST_CASE_METHOD(rig, "slow calls that recur are in the time, which is their mean") {
  const int period = GENERATE(3, 7, 8, 10);
  const int phase = GENERATE(0, 2);
  const result r = time([&](int n) { return n > 2 && n % period == phase ? 1000us : 20us; });
  REQUIRE(warns(r, "slow-calls"));
  CHECK(ns(r) == Approx(20'000 + 980'000.0 / period).epsilon(0.02));
  CHECK((r.slow_calls && r.time_ns->ci_low < ns(r) && ns(r) < r.time_ns->ci_high));
}

TEST_CASE_METHOD(rig, "slow calls that recur count in a race and in a speed-up") {
  const bool race = GENERATE(false, true);
  const nanoseconds steady = GENERATE(nanoseconds{200us}, nanoseconds{400us});
  const auto results = run_all([&](state& s) {
    s.variant("steady", [&] { on().queue(steady); });
    s.variant("uneven",
              [&, n = 0]() mutable { on().queue(++n > 10 && n % 8 == 0 ? 1700us : 100us); });
    race ? s.race() : s.measure();
  });
  CHECK(ns(results.at(1)) == Approx(300'000).epsilon(0.15));
  if (race) {
    CHECK(results.at(steady == 200us ? 0 : 1).race->outcome == race_outcome::best);
  } else {
    CHECK(results.at(1).speedup->estimate == Approx(steady.count() / ns(results.at(1))));
  }
}

TEST_CASE_METHOD(rig, "a batch that sometimes lacks the slow call is warned of too") {
  kind.batched = true;
  const int period = GENERATE(9, 10, 11);
  const result r = time([&](int n) { return n % period == 0 ? 1000us : 20us; });
  REQUIRE(warns(r, "slow-calls"));
  CHECK(ns(r) == Approx(20'000 + 980'000.0 / period).epsilon(0.02));
}

TEST_CASE_METHOD(rig, "a batch that sometimes holds one more slow call is timed by its mean") {
  kind.batched = true;
  const int period = GENERATE(3, 5, 7);
  const nanoseconds usual = GENERATE(nanoseconds{5us}, nanoseconds{10us}, nanoseconds{20us});
  const result r = time([&](int n) { return n > 8 && n % period == 0 ? 50 * usual : usual; });
  CHECK(ns(r) == Approx(usual.count() * (1 + 49.0 / period)).epsilon(0.06));
}

TEST_CASE_METHOD(rig, "an interruption or two are not slow calls") {
  const int second = GENERATE(0, 30);
  on().tick = 32ns;
  const result r = time([&](int n) { return n == 8 || n == second ? 5000us : 20us; });
  CHECK(ns(r) == Approx(20'000).margin(2));
  CHECK(r.warnings.empty());
  CHECK(r.sample_count < 120);
}

TEST_CASE_METHOD(rig, "a variant that cycles through five inputs is timed on all of them") {
  const auto results = run_all([&](state& s) {
    s.variant("flat", [&] { on().queue(100us); });
    s.variant("cycle", [&, n = 0]() mutable { on().queue(100us + ++n % 5 * 10us); });
    s.measure();
  });
  CHECK(ns(results.at(1)) == Approx(120'000).epsilon(0.02));
}

TEST_CASE_METHOD(rig, "work that happens only in the first call is warned of") {
  on().guest = GENERATE(false, true);
  CHECK(warns(time([](int n) { return n == 1 ? 200us : 2us; }), "first-call-only"));
  CHECK(time([](int n) { return n == 1 ? 20us : 2us; }).warnings.empty());
  CHECK(time([](int n) { return n == 1 ? 500us : 100us; }).warnings.empty());

  CHECK_FALSE(warns(time([](int n) { return n % 8 == 1 ? 1000us : 20us; }), "first-call-only"));
}

TEST_CASE_METHOD(rig, "a first call that also sets things up is not warned of") {
  on().on_observe = [&](observation& call, workload&) {
    if (on().calls == 1) call.trace->operations = 3;
  };
  CHECK(time([](int n) { return n == 1 ? 900us : 2us; }).warnings.empty());
}

TEST_CASE_METHOD(rig, "a call that overlaps the one before costs what one more does") {
  kind.batched = true;
  const nanoseconds cost = GENERATE(nanoseconds{10us}, nanoseconds{200us}, nanoseconds{1ms});
  on().guest = GENERATE(false, true);
  on().on_observe = [](observation& call, workload&) { call.trace->overlaps_previous = true; };
  const auto body = [&] { on().queue(on().queued == 0s ? 3 * cost : cost); };
  CHECK(ns(run([&](state& s) { s.measure(body); })) == Approx(cost.count()));

  const result alone = run([&](state& s) { s.reset([] {}).measure(body); });
  CHECK(ns(alone) == Approx(3 * cost.count()));
  CHECK(warns(alone, "no-overlap") == !on().guest);
  CHECK(on().attached == !on().guest);
}

TEST_CASE_METHOD(rig, "no cycle of slow calls passes for an overlap") {
  kind.batched = on().guest = true;
  const int period = GENERATE(range(2, 9));
  const int slow = GENERATE_COPY(range(1, period));
  const int phase = GENERATE_COPY(range(0, period));
  const result r = time([&](int n) { return (n + phase) % period < slow ? 900us : 600us; });
  CHECK(r.calibration);  // which a difference of two batches has no use for
}

TEST_CASE_METHOD(rig, "what a body's own events add to a call by itself is subtracted") {
  on().on_observe = [](observation& call, workload&) { call.trace->slow_hand_over = true; };
  on().by_timestamps = [](nanoseconds time) { return time - 1200ns; };
  CHECK(ns(time(11'200ns)) == Approx(10'000));
  kind.batched = true;
  CHECK(ns(time(11'200ns)) == Approx(11'200));
}

TEST_CASE_METHOD(rig, "warm-up by the clock outlasts a slow start") {
  how.warm_up = 5ms;
  CHECK(ns(time([](int n) { return n <= 40 ? 60us : 20us; })) == Approx(20'000));
  CHECK(clock < 12ms);
}

TEST_CASE_METHOD(rig, "a first call that takes seconds and waits says nothing of the later ones") {
  on().on_observe = [&](observation& call, workload&) {
    if (on().calls == 1) {
      call.trace->blocking_call = "cudaStreamSynchronize";
      call.host_time = call.gpu_time;
    }
  };
  const result r = time([](int n) -> nanoseconds { return n == 1 ? 5s : 10'000ns; });
  CHECK(r.gated);
  CHECK(r.warnings.empty());
}

TEST_CASE_METHOD(rig,
                 "another thread's work is warned of, even if it comes after the last sample") {
  const result r = run([&](state& s) {
    s.measure([&] { on().queue(5us); });
    on().other_thread_launched = true;
  });
  CHECK(warns(r, "other-thread"));
}

TEST_CASE_METHOD(rig, "a speed-up's interval has the calibration's error in it") {
  const auto results = run_all([&](state& s) {
    s.variant("slow", [&] { on().queue(20us); }).variant("quick", [&] { on().queue(2us); });
    s.measure();
  });
  // Both times may be 20 ns longer, or both shorter.
  const speedup& found = results.at(1).speedup.value();
  CHECK(*found.ci_low == Approx(20'020.0 / 2020).epsilon(0.001));
  CHECK(*found.ci_high == Approx(19'980.0 / 1980).epsilon(0.001));
}

TEST_CASE_METHOD(rig, "a clock that settles lower for no reason is the new rested clock") {
  on().about.sm_clock_mhz = GENERATE(1700, 2100);
  on().has_nvml = GENERATE(false, true);
  on().read_clock = [&] { return on().calls < 20 ? 2000 : 1970; };
  for (int i = 0; i < 20; ++i) CHECK(time(100us).warnings.empty());
  CHECK(clock < 1s);
  CHECK_FALSE(time(100us).conditions.power_w);
}
