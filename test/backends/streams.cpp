// What events alone find out in a guest, where no call is traced unless it raises a doubt.

#include "harness.hpp"
#include "support/warns.hpp"

#include <bench/measure.hpp>

#include <atomic>
#include <chrono>
#include <thread>

namespace {

/// A thread of the program's that keeps a stream of its own busy.
class background {
 public:
  background(int kernel_us, std::chrono::microseconds pause)
      : thread_{[this, kernel_us, pause] {
          const side_stream own;
          while (!quit_) {
            kernels::side(kernel_us, own.get());
            cudaStreamSynchronize(own.get());
            started_ = true;
            std::this_thread::sleep_for(pause);
          }
        }} {
    while (!started_) std::this_thread::yield();
  }
  background(const background&) = delete;
  background& operator=(const background&) = delete;
  ~background() {
    quit_ = true;
    thread_.join();
  }

 private:
  std::atomic<bool> started_ = false;
  std::atomic<bool> quit_ = false;
  std::thread thread_;
};

template <class Body>
bench::result timed(const std::string& backend, Body body) {
  return measured(backend, [&](bench::state& s) { s.measure(body); });
}

}  // namespace

TEST_CASE("a healthy body is not traced") {
  const auto backend = GENERATE(as<std::string>{}, "cold", "hot", "graph");
  require_gpu();
  const side_stream side;
  const auto r = timed(backend, [&](cudaStream_t stream) {
    side.fork(stream), kernels::spin(5, stream), kernels::side(50, side.get()), side.join(stream);
  });
  CHECK(us(r) == Approx(53).margin(3));
  CHECK(r.warnings.empty());
  CHECK(r.operation_count.has_value() == (backend == "graph"));  // which counts its nodes
}

TEST_CASE("work on other streams and from other threads is in the time") {
  const auto backend = GENERATE(as<std::string>{}, "cold", "hot");
  require_gpu();
  const side_stream side;
  const auto r = timed(backend, [&](cudaStream_t stream) {
    kernels::spin(5, stream);
    std::thread{[&] { kernels::side(50, side.get()); }}.join();
  });
  CHECK(us(r) == Approx(52.5).margin(2.5));
  REQUIRE(r.warnings.size() == 1);
  CHECK_THAT(r.warnings[0].message, ContainsSubstring("side_kernel"));
}

TEST_CASE("a busy background stream is not in the time") {
  const auto backend = GENERATE(as<std::string>{}, "cold", "hot", "graph");
  const auto [kernel_us, pause_us] = GENERATE(table<int, int>({{30, 0}, {500, 0}, {300, 2000}}));
  require_gpu();
  kernels::spin(0, nullptr);
  const background busy{kernel_us, std::chrono::microseconds{pause_us}};
  const auto r = timed(backend, [](cudaStream_t stream) { kernels::spin(10, stream); });
  CAPTURE(backend, kernel_us, pause_us);
  CHECK(us(r) == Approx(11.5).margin(1.5));
  CHECK(r.gated);
  CHECK_FALSE(warns(r, "stray-work"));
  if (pause_us == 0) CHECK(warns(r, "other-thread"));
}

// This leaves CUPTI attached, since another thread is at work.
TEST_CASE("beside a busy background stream, other streams are followed or refused", "[.][busy]") {
  require_gpu();
  const side_stream side;
  kernels::spin(0, nullptr);
  const background busy{500, {}};
  const auto elsewhere = timed("cold", [&](cudaStream_t) { kernels::spin(10, side.get()); });
  CHECK(us(elsewhere) == Approx(11.5).margin(1.5));
  const auto both = bench::measure(
      [&](cudaStream_t stream) { kernels::spin(5, stream), kernels::spin(50, side.get()); });
  CHECK(both.cause == bench::failure_cause::stray_work);
}

TEST_CASE("work that escapes a capture is found") {
  require_gpu();
  const side_stream side;
  const auto r = bench::measure(
      [&](cudaStream_t stream) { kernels::spin(50, stream), kernels::side(5, side.get()); },
      "graph");
  CHECK(r.status == bench::status::unsupported);
  CHECK_THAT(r.message.value_or(""), ContainsSubstring("only partly captured"));
}

TEST_CASE("dependent launch is found from the times") {
  const auto backend = GENERATE(as<std::string>{}, "hot", "graph");
  const int whole = GENERATE(20, 200, 1000);
  require_gpu();
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  const auto r = timed(backend, [&](cudaStream_t stream) {
    major >= 9 ? kernels::overlapping(whole * 2 / 5, whole * 3 / 5, stream)
               : kernels::spin(whole * 3 / 5, stream);
  });
  CHECK(us(r) == Approx(0.6 * whole + 0.7).epsilon(0.06));
}

TEST_CASE("no work, work that happens once, and a wait are all found") {
  require_gpu();
  CHECK(bench::measure([](cudaStream_t) {}).cause == bench::failure_cause::no_work);
  kernels::spin(0, nullptr);
  const auto once = [first = true](cudaStream_t stream) mutable {
    kernels::spin(std::exchange(first, false) ? 300 : 2, stream);
  };
  CHECK(warns(timed("cold", once), "first-call-only"));
  const auto r = timed("cold", [](cudaStream_t stream) {
    kernels::spin(10, stream), cudaStreamSynchronize(stream);
  });
  CHECK_THAT(r.warnings.at(0).message, ContainsSubstring("cudaStreamSynchronize"));
  CHECK(r.busy_ns.value().estimate == Approx(11e3).margin(1e3));
}
