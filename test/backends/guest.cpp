// What the library leaves to the program that it is called from.

#include "harness.hpp"
#include "support/warns.hpp"

#include <bench/measure.hpp>

#include <cupti.h>

#include <cstdlib>
#include <thread>

namespace {

void spin_10(bench::state& s) {
  s.measure([](cudaStream_t stream) { kernels::spin(10, stream); });
}

/// Another profiler in the process.
struct subscriber {
  subscriber() {
    const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
    status = cuptiSubscribe(&handle, ignore, nullptr);
  }
  subscriber(const subscriber&) = delete;
  subscriber& operator=(const subscriber&) = delete;
  ~subscriber() { cuptiUnsubscribe(handle); }

  CUpti_SubscriberHandle handle = nullptr;
  CUptiResult status;
};

void take_activity_buffers() {
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* size, std::size_t* records) {
        *buffer = static_cast<std::uint8_t*>(std::malloc(*size = 1 << 20));
        *records = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t) {
        std::free(buffer);
      });
}

}  // namespace

TEST_CASE("CUPTI is given back after each measurement, and done without while it is taken") {
  CHECK(measured("cupti", spin_10).breakdown);
  CHECK(std::getenv("NVTX_INJECTION64_PATH") == nullptr);
  {
    const subscriber other;
    REQUIRE(other.status == CUPTI_SUCCESS);
    const auto r = measured("cold", spin_10);
    CHECK(warns(r, "checks-lost"));
    CHECK(us(r) == Approx(11).margin(1));
    CHECK(bench::measure_case(spin_10, "cupti").at(0).cause == bench::failure_cause::tracing);
  }
  const auto r = measured("cupti", spin_10);
  CHECK(r.warnings.empty());
  CHECK(us(r) == Approx(11).margin(1));
}

TEST_CASE("a profiler that takes CUPTI's buffers costs only checks, and only in its own case") {
  const auto backend = EVERY_GPU_BACKEND();
  const auto displaced = measured(backend, [](bench::state& s) {
    take_activity_buffers();
    spin_10(s);
  });
  const auto after = measured(backend, spin_10);
  CAPTURE(backend);
  CHECK(warns(displaced, "checks-lost") == (backend != "cupti"));
  CHECK(us(displaced) == Approx(us(after)).margin(0.3));
  CHECK(after.warnings.empty());
}

TEST_CASE("threads that measure at once take turns") {
  require_gpu();
  std::array<bench::result, 4> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& r : results) threads.emplace_back([&r] { r = bench::measure_case(spin_10).at(0); });
  for (auto& thread : threads) thread.join();
  for (const auto& r : results) {
    REQUIRE(r.status == bench::status::ok);
    CHECK(us(r) == Approx(11).margin(1));
  }
}

// This must be the first measurement of its process, before the flush buffer exists.
TEST_CASE("a full device refuses only the flush, and only while it is full", "[.][full-memory]") {
  require_gpu();
  measured("cpu", [](bench::state& s) { s.measure([] { kernels::spin(1, nullptr); }); });
  std::size_t free = 0;
  std::size_t total = 0;
  int l2 = 0;
  cudaMemGetInfo(&free, &total);
  cudaDeviceGetAttribute(&l2, cudaDevAttrL2CacheSize, 0);
  if (l2 < 32 << 20) skip_test("this GPU's flush buffer is too small to be crowded out");
  void* held = nullptr;
  REQUIRE(cudaMalloc(&held, free - static_cast<std::size_t>(l2)) == cudaSuccess);
  CHECK(us(measured("hot", spin_10)) == Approx(12).margin(1));
  CHECK(us(measured("graph", spin_10)) == Approx(11).margin(1));
  CHECK(bench::measure_case(spin_10).at(0).cause == bench::failure_cause::out_of_memory);
  cudaFree(held);
  CHECK(us(measured("cold", spin_10)) == Approx(11).margin(1));
}

TEST_CASE("a limit that a case sets ends with the case") {
  require_gpu();
  const auto stack_size = [] {
    std::size_t bytes = 0;
    cudaDeviceGetLimit(&bytes, cudaLimitStackSize);
    return bytes;
  };
  const std::size_t before = stack_size();
  measured("cold", [&](bench::state& s) {
    REQUIRE(cudaDeviceSetLimit(cudaLimitStackSize, 2 * before) == cudaSuccess);
    spin_10(s);
  });
  CHECK(stack_size() == before);
}

TEST_CASE("the program may reset the device between two measurements", "[.][reset]") {
  const double before = us(measured("cold", spin_10));
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  CHECK(us(measured("cold", spin_10)) == Approx(before).margin(0.3));
}
