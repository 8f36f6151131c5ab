// Work on other streams and other threads, and when the tracer is called on to explain it.

#include "script.hpp"

using namespace script;

namespace {

cudaStream_t handle(std::uintptr_t number) { return reinterpret_cast<cudaStream_t>(number); }

struct streams_rig : rig {
  /// The nth call leaves work on another stream if `strays(n)`.
  result time_straying(nanoseconds each, const std::function<bool(int)>& strays) {
    on().on_observe = [&](observation& call, workload&) {
      if (on().seen.work_left) stray(call);
    };
    return time([&](int n) { return on().seen.work_left |= strays(n), each; });
  }
};

}  // namespace

TEST_CASE_METHOD(rig, "a healthy body in a guest is watched briefly, and never traced") {
  on().guest = true;
  kind.batched = GENERATE(false, true);
  kind.captured = GENERATE(false, true);
  const result r = time(10us);
  CHECK(ns(r) == Approx(10'000));
  CHECK(r.warnings.empty());
  CHECK_FALSE(r.operation_count);
  CHECK(on().probes.size() == (kind.captured ? 4 : 3));
  seconds lingered{};
  for (const probe& made : on().probes) {
    CHECK_FALSE(made.traced);
    lingered += made.linger;
  }
  CHECK(lingered < 1ms);
}

TEST_CASE_METHOD(rig, "work that each call hands to another thread is found, however soon") {
  on().guest = true;
  const nanoseconds each =
      GENERATE(nanoseconds{2us}, nanoseconds{200us}, nanoseconds{1200us}, nanoseconds{2ms});
  const nanoseconds delay = 100us * GENERATE(range(1, 15));
  std::vector<seconds> launches;
  on().on_observe = [&](observation& call, workload&) {
    const auto is_seen = [&](seconds at) { return at >= clock && at <= clock + call.asked.linger; };
    call.other_work = std::any_of(launches.begin(), launches.end(), is_seen);
  };
  CAPTURE(each, delay);
  CHECK(warns(time([&](int) { return launches.emplace_back(clock + each + delay), each; }),
              "other-thread"));
}

TEST_CASE_METHOD(streams_rig, "unjoined work is timed and warned of, however often it comes") {
  on().guest = GENERATE(false, true);
  on().has_tracer = GENERATE(false, true);
  const int period = GENERATE(1, 2, 3, 10);
  const int first = GENERATE(1, 2, 6);
  const result r = time_straying(10us, [&](int n) { return n >= first && n % period == 0; });
  CHECK(ns(r) == Approx(10'000));
  CHECK(r.gated);
  CHECK(on().seen.covered == reach::joins_all);
  CHECK(warns(r, "stray-work"));
}

TEST_CASE_METHOD(streams_rig, "an old driver traces, and refuses what it cannot time") {
  on().guest = on().old_driver = true;
  CHECK(time(10us).operation_count == 1U);
  kind.batched = GENERATE(false, true);
  const int period = kind.batched ? GENERATE(16, 50, 64) : GENERATE(1, 2);
  const int phase = GENERATE(0, 1);
  const result r = time_straying(2us, [&](int n) { return (n + phase) % period == 0; });
  check_no_time(r, status::failed, "the kernel k ends after the timer");
  CHECK(r.cause == failure_cause::stray_work);
}

TEST_CASE_METHOD(rig, "a device that only seems busy draws no warning") {
  on().old_driver = true;
  const int period = GENERATE(1, 10);
  how.samples = 100;
  const result r = time([&](int n) { return on().seen.work_left = n % period == 0, 10us; });
  CHECK(r.sample_count == 100);
  CHECK(r.warnings.empty());
}

TEST_CASE_METHOD(streams_rig, "one late sample costs only itself, and attaches nothing") {
  on().guest = true;
  const result r = time_straying(10us, [](int n) { return n == 6; });
  CHECK(r.discarded_samples == 1);
  CHECK(r.warnings.empty());
  CHECK_FALSE(on().attached);
}

TEST_CASE_METHOD(rig, "work that is late only in samples, as when L2 is cold, is believed") {
  on().guest = true;
  const result r = time([&](int) { return on().seen.work_left = true, 10us; });
  CHECK(ns(r) == Approx(10'000));
  CHECK(warns(r, "stray-work"));
}

TEST_CASE_METHOD(rig, "a backend with a timer of its own is refused work on other streams") {
  on().on_observe = [](observation& call, workload&) { stray(call); };
  const result r = time([&](int) { return on().seen.covered = reach::own_stream, 10us; });
  check_no_time(r, status::failed, "the kernel k");
}

TEST_CASE_METHOD(rig, "the timer follows a body to another stream, if it keeps to one") {
  on().guest = GENERATE(false, true);
  on().old_driver = GENERATE(false, true);
  const bool keeps = GENERATE(false, true);
  on().on_observe = [&](observation& call, workload&) {
    run_on(handle(keeps ? 64 : 64 + static_cast<unsigned>(on().calls)), call);
  };
  const result r = time(10us);
  CHECK((r.status == status::ok) == (keeps || !on().old_driver));
  CHECK(warns(r, "stray-work") == (!keeps && !on().old_driver));
  kind.captured = true;
  CHECK((time(10us).status == status::ok) == keeps);
}

TEST_CASE_METHOD(rig, "a default stream is followed too, but cannot be captured") {
  on().on_observe = [](observation& call, workload&) { run_on(handle(2), call); };
  CHECK(time(10us).gated);
  kind.captured = true;
  check_no_time(time(10us), status::unsupported, "stream");
}

TEST_CASE_METHOD(rig, "host functions on another stream are never joined, as JAX needs") {
  on().guest = true;
  on().has_tracer = GENERATE(false, true);
  on().on_observe = [](observation& call, workload&) {
    run_on(handle(64), call);
    call.work_left = true;
    call.stray_host_function = call.asked.traced;
  };
  const result r = time([&](int) { return on().seen.work_left = true, 10us; });
  if (!on().has_tracer) return check_no_time(r, status::failed, "host functions");
  CHECK(ns(r) == Approx(10'000));
  CHECK(r.warnings.empty());
  CHECK(on().seen.covered == reach::holds_all);
}

TEST_CASE_METHOD(rig, "a runtime with a stream of its own is traced once") {
  struct numbered final : framework_link {
    bool begin_capture(cudaStream_t) override { return false; }
    void* end_capture() noexcept override { return nullptr; }
    std::size_t runtime() override { return number; }
    bool only_launches() override { return plain; }
    bool label_next_call() override { return false; }
    std::size_t number = 1;
    bool plain = true;
  } jax;
  cudaStream_t used = handle(64);
  on().guest = true;
  on().by_timestamps = [](nanoseconds time) { return time - 1200ns; };
  on().on_observe = [&](observation& call, workload&) {
    run_on(used, call);
    const bool joined = call.asked.streams == reach::joins_all;
    call.empty = call.asked.gate && !joined && call.asked.stream != used;
    call.work_left = call.trace->slow_hand_over = true;
    call.stray_host_function = call.asked.traced;
  };
  const auto is_traced = [&] {
    const int before = on().detachments;
    const auto calls = [&](cudaStream_t, timer& t, std::size_t) {
      t.start(), on().queue(11'200ns), t.stop();
    };
    const result r = run([&](state& s) { s.measure(body{calls, true, false, &jax}); });
    CHECK(ns(r) == Approx(10'000));
    CHECK(r.warnings.empty());
    CHECK(on().probes.back().stream == used);
    return on().detachments != before;
  };
  CHECK(is_traced());
  CHECK_FALSE(is_traced());
  SECTION("another runtime") { jax.number = 2; }
  SECTION("none") { jax.number = 0; }
  SECTION("another stream") { used = handle(128); }
  SECTION("a body that may do more") { jax.plain = false; }
  CHECK(is_traced());
}

TEST_CASE_METHOD(rig, "a busy background stream is neither held nor joined") {
  on().guest = GENERATE(false, true);
  on().has_tracer = GENERATE(false, true);
  const int onset = GENERATE(0, 5);
  const result r = time([&](int n) {
    on().seen.work_left = on().busy_in_background = n > onset;
    return on().busy_in_background && on().seen.covered == reach::joins_all ? 500us : 10us;
  });
  CHECK(r.time_ns.value().max == Approx(10'000));
  CHECK(on().seen.covered == reach::own_stream);
  REQUIRE(r.warnings.size() == 1);
  CHECK(warns(r, "other-thread"));
  CHECK(on().attached == (!on().guest && on().has_tracer));
}

TEST_CASE_METHOD(
    rig, "beside a busy background stream, a body on other streams is followed or refused") {
  on().guest = on().busy_in_background = true;
  on().on_observe = [](observation& call, workload&) { stray(call); };
  check_no_time(time(10us), status::failed, "another thread");

  on().on_observe = [](observation& call, workload&) {
    run_on(handle(64), call);
    call.empty = call.asked.gate && !call.asked.stream;
  };
  CHECK(ns(time(10us)) == Approx(10'000));
}

TEST_CASE_METHOD(rig, "a trial capture finds a body's own graph, and work that escapes") {
  on().guest = kind.captured = true;
  on().on_capture = [](observation& call) { call.empty = false; };
  check_no_time(time(10us), status::unsupported, "only partly captured");
  CHECK_FALSE(on().attached);

  on().on_capture = [n = 0](observation& call) mutable {
    call.empty = false;
    call.gate_expired = ++n == 1;
  };
  check_no_time(time(10us), status::unsupported, "only partly captured");

  on().on_capture = [n = 0](observation& call) mutable { call.empty = ++n != 1; };
  CHECK(ns(time(10us)) == Approx(10'000));

  on().on_capture = [](observation& call) { call.capture_failed = true; };
  on().on_observe = [](observation& call, workload&) { call.trace->graph_launches = 1; };
  bool attached = true;
  const result r = time([&](int) { return attached = on().attached, 10us; });
  CHECK(ns(r) == Approx(10'000));
  CHECK(on().probes.back().traced);
  CHECK_FALSE(attached);
}
