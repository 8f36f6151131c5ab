// What the library leaves to the program that it is called from.

#include "harness.hpp"
#include "support/warns.hpp"

#include <bench/measure.hpp>

#include <cupti.h>

#include <algorithm>
#include <chrono>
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

/// A profiler that records kernels without the subscription, on a clock of its own.
struct recorder {
  static inline std::size_t kernels = 0;

  recorder() {
    cuptiActivityRegisterTimestampCallback([]() -> std::uint64_t {
      return 3 * static_cast<std::uint64_t>(
                     std::chrono::steady_clock::now().time_since_epoch().count());
    });
    cuptiActivityRegisterCallbacks(
        [](std::uint8_t** buffer, std::size_t* size, std::size_t* records) {
          *buffer = static_cast<std::uint8_t*>(std::malloc(*size = 1 << 20));
          *records = 0;
        },
        [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
          CUpti_Activity* record = nullptr;
          while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) ++kernels;
          std::free(buffer);
        });
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  static std::size_t flush() {
    cudaDeviceSynchronize();
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return std::exchange(kernels, 0);
  }
};

/// A graph of the program's own, and what replaying it costs.
class own_graph {
 public:
  explicit own_graph(cudaStream_t stream) : stream_{stream} {
    const side_stream captured;
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(captured.get(), cudaStreamCaptureModeThreadLocal);
    for (int i = 0; i < 200; ++i) kernels::spin(0, captured.get());
    cudaStreamEndCapture(captured.get(), &graph);
    cudaGraphInstantiate(&instance_, graph, 0);
    cudaGraphDestroy(graph);
  }
  own_graph(const own_graph&) = delete;
  own_graph& operator=(const own_graph&) = delete;
  ~own_graph() { cudaGraphExecDestroy(instance_); }

  void operator()(cudaStream_t stream) const { cudaGraphLaunch(instance_, stream); }

  /// The least times that the host takes to launch it, and until it has run.
  [[nodiscard]] std::pair<double, double> cost_us() const {
    using clock = std::chrono::steady_clock;
    std::chrono::duration<double, std::micro> launch{1e9};
    auto whole = launch;
    for (int i = 0; i < 100; ++i) {
      const auto start = clock::now();
      (*this)(stream_);
      launch = std::min<decltype(launch)>(launch, clock::now() - start);
      REQUIRE(cudaStreamSynchronize(stream_) == cudaSuccess);
      whole = std::min<decltype(whole)>(whole, clock::now() - start);
    }
    return {launch.count(), whole.count()};
  }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t instance_ = nullptr;
};

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
}

}  // namespace

TEST_CASE("CUPTI is given back after each measurement, and done without while it is taken",
          "[.][other-client]") {
  CHECK(measured("cupti", spin_10).breakdown);
  CHECK(std::getenv("NVTX_INJECTION64_PATH") == nullptr);
  {
    const subscriber other;
    REQUIRE(other.status == CUPTI_SUCCESS);
    const auto r = measured("cold", spin_10);
    CHECK(r.warnings.empty());
    CHECK(us(r) == Approx(11).margin(1));
    CHECK(bench::measure_case(spin_10, "cupti").at(0).cause == bench::failure_cause::tracing);
  }
  const auto r = measured("cupti", spin_10);
  CHECK(r.warnings.empty());
  CHECK(us(r) == Approx(11).margin(1));
  cuptiFinalize();
}

TEST_CASE("another client's recording stays whole, and its clock scales no time",
          "[.][other-client]") {
  require_gpu();
  const recorder other;
  kernels::spin(1, nullptr);
  CHECK(recorder::flush() == 1);
  const auto waits = [](bench::state& s) {
    s.measure(
        [](cudaStream_t stream) { kernels::spin(10, stream), cudaStreamSynchronize(stream); });
  };
  CHECK(warns(measured("cold", waits), "host-sync"));
  CHECK(bench::measure_case(spin_10, "cupti").at(0).cause == bench::failure_cause::tracing);
  CHECK(recorder::flush() > 10);
  kernels::spin(1, nullptr);
  CHECK(recorder::flush() == 1);

  cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  CHECK(us(measured("cupti", spin_10)) == Approx(11).margin(1));
  // It is still attached, or its clock would be gone.
  CHECK(us(measured("cupti", spin_10)) == Approx(11).margin(1));
  std::uint64_t stamp = 0;
  cuptiGetTimestamp(&stamp);
  const auto steady_ns = std::chrono::steady_clock::now().time_since_epoch().count();
  CHECK(static_cast<double>(stamp) == Approx(3.0 * static_cast<double>(steady_ns)).epsilon(0.01));
  cuptiFinalize();
}

// This needs a process that has not yet changed between streams. The bounds are far wider than the
// noise: CUPTI makes the launch ten times slower, and changing streams adds a fifth to the replay.
TEST_CASE("a program with one stream is as quick afterwards, and has its memory",
          "[.][one-stream]") {
  require_gpu();
  const own_graph graph{cudaStreamLegacy};
  const auto [launch_us, replay_us] = graph.cost_us();
  const std::map<std::string, std::function<void(cudaStream_t)>> bodies{
      {"kernel", [](cudaStream_t stream) { kernels::spin(10, stream); }},
      {"graph", std::ref(graph)},
      {"waits", [](cudaStream_t stream) { kernels::spin(10, stream), cudaDeviceSynchronize(); }},
      {"graph waits", [&](cudaStream_t stream) { graph(stream), cudaDeviceSynchronize(); }}};
  std::size_t free = 0;
  for (int round = 0; round < 3; ++round) {
    for (const auto& [name, body] : bodies) {
      for (const std::string backend : {"cold", "hot", "graph", "cupti"}) {
        const bool waits = name.find("waits") != std::string::npos;
        if (backend == "graph" ? waits : backend == "cupti" && name[0] == 'g') continue;
        CAPTURE(round, name, backend);
        measured(backend, [&, &body = body](bench::state& s) {
          s.stream(cudaStreamLegacy).bytes(1 << 20, 0).measure(body);
        });
        const auto [launch_now, replay_now] = graph.cost_us();
        REQUIRE(launch_now < 3 * launch_us);
        REQUIRE(replay_now < 1.1 * replay_us);
        if (free == 0) free = free_bytes() - (32 << 20);  // Loading modules takes a little.
        REQUIRE(free_bytes() >= free);
      }
    }
  }
  const std::size_t before = free_bytes();
  measured("cold", spin_10);
  CHECK(free_bytes() + (8 << 20) >= before);

  // A graph that has been recorded would fault if CUPTI were detached, now or later.
  measured("cupti", [&](bench::state& s) { s.measure(graph); });
  measured("cupti", spin_10);
  CHECK(graph.cost_us().second > 0);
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

TEST_CASE("a full device refuses only the flush, and only while it is full", "[.][full-memory]") {
  require_gpu();
  measured("cpu", [](bench::state& s) { s.measure([] { kernels::spin(1, nullptr); }); });
  const std::size_t free = free_bytes();
  int l2 = 0;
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
