// Bodies that wait for the GPU, and so are timed with the host's time included.

#include "script.hpp"

#include <random>

using namespace script;

namespace {

/// Its body keeps the GPU busy for 20 µs, and takes about 10 µs more on the host.
struct waiting_rig : rig {
  waiting_rig() {
    on().by_timestamps = [](nanoseconds) { return 20us; };
    on().on_observe = [this](observation& call, workload&) {
      call.gpu_time = 20us;
      if (!on().gate && !visible_without_gate) return;
      call.trace->blocking_call = "cudaStreamSynchronize";
      call.gate_expired = on().gate.has_value();
      on().block();
    };
  }

  result measure(bool declared) {
    return run([&](state& s) {
      if (declared) s.waits();
      s.measure([&] { on().queue(20us + 10us * jitter(random)); });
    });
  }

  bool visible_without_gate = true;
  std::mt19937 random{1};
  std::lognormal_distribution<> jitter{0, 0.3};
};

}  // namespace

TEST_CASE_METHOD(waiting_rig, "a body that waits has a precise result within 50 ms") {
  const bool declared = GENERATE(false, true);
  const result r = measure(declared);
  CHECK(clock < 50ms);
  CHECK(r.stop == stop_reason::precision);
  CHECK(ns(r) == Approx(32'000).epsilon(0.03));
  CHECK(r.time_ns->ci_high.value() < 1.021 * ns(r));
  CHECK_FALSE(r.gated);
  CHECK(warns(r, "host-sync") == !declared);
  CHECK(r.warnings.size() == (declared ? 0 : 1));
}

TEST_CASE_METHOD(waiting_rig, "a guest's body that waits is sampled with the tracer detached") {
  on().guest = true;
  how.samples = 30;
  int detached_calls = 0;
  const result r = run([&](state& s) {
    s.measure([&] { on().queue(30us), detached_calls += on().attached ? 0 : 1; });
  });
  CHECK(detached_calls >= 30);
  CHECK_THAT(r.warnings.at(0).message, ContainsSubstring("cudaStreamSynchronize"));
  CHECK(clock < 50ms);
}

TEST_CASE_METHOD(waiting_rig, "a declared wait that only the gate shows costs one time-out") {
  visible_without_gate = false;
  CHECK_FALSE(measure(true).gated);
  CHECK(clock < 40ms);
}

TEST_CASE_METHOD(waiting_rig, "a precision that the user chose holds for a body that waits") {
  how.precision_percent = 0.4;
  const result r = measure(true);
  CHECK(r.time_ns->ci_high.value() < 1.0041 * ns(r));
}

TEST_CASE_METHOD(waiting_rig, "the time that the GPU was busy stands beside the whole time") {
  CHECK(measure(true).busy_ns.value().estimate == Approx(20'000));

  on().has_tracer = false;
  const result untraced = measure(true);
  CHECK(untraced.status == status::ok);
  CHECK_FALSE(untraced.busy_ns);
}

TEST_CASE_METHOD(rig, "a body that declares a wait and never waits is still gated") {
  const result r = run([&](state& s) { s.waits().measure([&] { on().queue(10us); }); });
  CHECK(r.gated);
  CHECK(ns(r) == Approx(10'000));
  CHECK_FALSE(r.busy_ns);
}

TEST_CASE_METHOD(waiting_rig, "a declared wait still cannot be captured") {
  kind.captured = true;
  check_no_time(measure(true), status::unsupported, "cudaStreamSynchronize");
}

TEST_CASE_METHOD(waiting_rig, "a noisy busy time is traced for longer, but not for long") {
  on().by_timestamps = [&](nanoseconds) { return 20us * jitter(random); };
  const interval busy = measure(true).busy_ns.value();
  CHECK(busy.ci_high.value() < 1.05 * busy.estimate);
  CHECK(clock < 50ms);
}

TEST_CASE_METHOD(rig, "a slow call's busy time is as sure as its whole time") {
  on().on_observe = [](observation& call, workload&) { call.trace->blocking_call = "cudaFree"; };
  const result r = time([](int n) { return 60ms + n % 3 * 100us; });
  const interval busy = r.busy_ns.value();
  CHECK(busy.ci_low.value() == Approx(60e6).epsilon(0.01));
  CHECK(busy.ci_high.value() > busy.estimate + 100e3);
}
