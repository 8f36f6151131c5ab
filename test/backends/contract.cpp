// What every GPU backend must do.

#include "harness.hpp"

#include <bench/measure.hpp>
#include <bench/rotating.hpp>

#include <chrono>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace {

/// A launch adds about a microsecond to a spin, and under `hot` so does the gap to the next.
void check_spin(const bench::result& r, double spun_us) {
  CAPTURE(r.backend, spun_us);
  CHECK(us(r) >= spun_us);
  CHECK(us(r) <= spun_us + (r.backend == "hot" && !r.isolated ? 3 : 2));
}

}  // namespace

TEST_CASE("a kernel of known duration reads right") {
  const auto backend = EVERY_GPU_BACKEND();
  const int spun = GENERATE(2, 10, 100, 1000);
  const auto r = measured(backend, [&](bench::state& s) {
    s.measure([&](cudaStream_t stream) { kernels::spin(spun, stream); });
  });
  check_spin(r, spun);
  CHECK(r.gated);
  CHECK(r.stop == bench::stop_reason::precision);
  CHECK(r.samples_ns.size() >= 10);
  CHECK(r.samples_sm_clock_mhz.size() == r.samples_ns.size());
  CHECK(r.calibration.has_value() == (backend != "cupti"));
}

TEST_CASE("host time in the body is not GPU time") {
  const auto r = measured(EVERY_GPU_BACKEND(), [](bench::state& s) {
    s.measure([](cudaStream_t stream) {
      std::this_thread::sleep_for(2ms);
      kernels::spin(10, stream);
    });
  });
  check_spin(r, 10);
  CHECK(r.gated);
}

TEST_CASE("a reset runs before every call, and is not timed") {
  const auto r = measured(EVERY_GPU_BACKEND(), [](bench::state& s) {
    const side_stream other;
    int balance = 0;
    s.reset([&](cudaStream_t stream) {
      ++balance;
      kernels::spin(200, stream);
      kernels::side(300, other.get());
    });
    s.measure([&](cudaStream_t stream) {
      if (--balance != 0) throw std::logic_error{"a call without its reset"};
      kernels::spin(10, stream);
    });
  });
  CHECK(r.isolated);
  CHECK(r.batch == 1);
  check_spin(r, 10);
}

TEST_CASE("only the manual region is timed") {
  const auto r = measured(EVERY_GPU_BACKEND(), [](bench::state& s) {
    s.measure([](cudaStream_t stream, bench::timer& timer) {
      kernels::spin(200, stream);
      cudaStreamSynchronize(stream);
      timer.start();
      kernels::spin(10, stream);
      timer.stop();
      kernels::spin(300, stream);
    });
  });
  CHECK(r.gated);
  check_spin(r, 10);
}

TEST_CASE("the benchmark's own stream is the one timed") {
  const auto r = measured(EVERY_GPU_BACKEND(), [](bench::state& s) {
    const side_stream own;
    s.stream(own.get()).measure([&](cudaStream_t) { kernels::spin(10, own.get()); });
  });
  check_spin(r, 10);
}

TEST_CASE("a rotation reaches all its copies") {
  const auto backend = GENERATE(as<std::string>{}, "hot", "graph");
  const bool with_reset = GENERATE(false, true);
  bench::settings how;
  how.samples = 200;
  const auto function = [&](bench::state& s) {
    bench::rotating counters{s, 1 << 20, [] { return device_memory<int>(sizeof(int)); }};
    if (with_reset) s.reset([] {});
    s.measure([&](cudaStream_t stream) {
      kernels::increment(counters.next().get(), stream);
      kernels::spin(20, stream);  // so that a batch would be short, left to itself
    });
    std::vector<int> counts(counters.size());
    for (int& n : counts) cudaMemcpy(&n, counters.next().get(), sizeof n, cudaMemcpyDeviceToHost);
    const auto [fewest, most] = std::minmax_element(counts.begin(), counts.end());
    CAPTURE(backend, with_reset);
    CHECK(*fewest >= 1);
    CHECK(*most - *fewest <= 3);  // A pilot's graph of one call is launched up to three times.
  };
  measured(backend, function, how);
}

TEST_CASE("the plain function reports a throwing body, and goes on working") {
  require_gpu();
  const auto backend = EVERY_GPU_BACKEND();
  int calls = 0;
  const auto failed = bench::measure(
      [&](cudaStream_t stream) {
        kernels::spin(10, stream);
        if (++calls > 2) throw std::runtime_error{"third time unlucky"};
      },
      backend);
  CHECK(failed.status == bench::status::failed);
  CHECK_THAT(failed.message.value_or(""), ContainsSubstring("third time unlucky"));

  const auto r = bench::measure([](cudaStream_t stream) { kernels::spin(10, stream); }, backend);
  REQUIRE(r.status == bench::status::ok);
  check_spin(r, 10);
}

TEST_CASE("the cpu backend waits for a GPU body") {
  require_gpu();
  const auto r = bench::measure([](cudaStream_t stream) { kernels::spin(500, stream); }, "cpu");
  REQUIRE(r.status == bench::status::ok);
  CHECK(us(r) >= 500);
  CHECK_FALSE(r.gated);
}

TEST_CASE("a time does not depend on how many launches came before") {
  const auto backend = EVERY_GPU_BACKEND();
  std::vector<double> times;
  times.reserve(8);
  for (int earlier = 0; earlier < 8; ++earlier) {
    times.push_back(us(measured(backend, [&](bench::state& s) {
      for (int i = 0; i < earlier; ++i) kernels::spin(0, s.stream());
      s.measure([](cudaStream_t stream) { kernels::spin(2, stream), kernels::spin(2, stream); });
    })));
  }
  CAPTURE(backend, times);
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  CHECK(*most - *least < 0.25);
}
