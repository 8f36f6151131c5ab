// Bodies whose time is easy to get wrong without noticing. test_deceptive.py has the right answers.

#include "handles.hpp"
#include "kernels.hpp"

#include <bench/bench.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

namespace {

using kernels::spin;

void read(bench::state& s) {
  constexpr std::size_t bytes = 256 << 20;
  s.measure([data = device_memory(bytes)](cudaStream_t stream) {
    kernels::touch(reinterpret_cast<float*>(data.get()), bytes / sizeof(float), 1024, stream);
  });
}
void sets_l2_aside(bench::state& s) {
  int most = 0;
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxPersistingL2CacheSize, s.device());
  if (most != 0) cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, static_cast<std::size_t>(most));
  s.measure([](cudaStream_t stream) { spin(10, stream); });
}
BENCH(read).name("limit_before");
BENCH(sets_l2_aside).name("limit_set");
BENCH(read).name("limit_after");

/// Its first 40% may overlap the call before.
void overlap(bench::state& s) {
  const int us = s.axis<int>("us");
  if (s.axis<bool>("reset")) s.reset([] {});
  s.measure([&](cudaStream_t stream) { kernels::overlapping(us * 2 / 5, us * 3 / 5, stream); });
}
BENCH(overlap).axis("reset", {0, 1}).axis("us", {20, 200, 1000});

void uneven(bench::state& s, int period, int slow_calls, int slow_us) {
  s.measure([=, calls = device_memory<int>(sizeof(int))](cudaStream_t stream) {
    kernels::uneven(calls.get(), period, slow_calls, slow_us, 20, stream);
  });
}
void periodic(bench::state& s) { uneven(s, s.axis<int>("period"), 1, 1000); }
BENCH(periodic).axis("period", {7, 8});
// Sampling may be over before a rarer call comes, unless there is a sample for each call.
BENCH(periodic).name("periodic_rarely").axis("period", {11}).min_samples(11);
void slow_start(bench::state& s) { uneven(s, 1 << 30, 40, 60); }
BENCH(slow_start).warm_up(std::chrono::milliseconds{5});

void once(bench::state& s) {
  const auto calls = device_memory<int>(sizeof(int));
  s.variant("every_call", [](cudaStream_t stream) { spin(200, stream); });
  s.variant("first_call",
            [&](cudaStream_t stream) { kernels::uneven(calls.get(), 1 << 30, 1, 200, 0, stream); });
  s.measure();
}
BENCH(once);

void cycle(bench::state& s) {
  constexpr std::array us{100, 200, 400, 300};
  s.measure([&, n = 0U](cudaStream_t stream) mutable { spin(us.at(n++ % us.size()), stream); });
}
BENCH(cycle);

void handed_off(bench::state& s) {
  const std::chrono::microseconds delay{s.axis<int>("delay")};
  const side_stream side;
  std::atomic<int> posted{0};
  std::atomic<bool> quit{false};
  std::thread worker{[&] {
    // It launches a few times at least. A short measurement may end before this thread has started,
    // and a lone launch may fall inside a call and pass for the body's own.
    for (int done = 0; !quit || done < std::min(posted.load(), 3);) {
      if (done == posted) continue;
      std::this_thread::sleep_for(delay);
      kernels::side(200, side.get());
      ++done;
    }
  }};
  s.measure([&](cudaStream_t stream) { spin(5, stream), ++posted; });
  quit = true;
  worker.join();
}
BENCH(handed_off).axis("delay", {0, 300, 1000, 20'000});

void waited_for(bench::state& s) {
  s.measure([](cudaStream_t stream) { std::thread{[=] { spin(100, stream); }}.join(); });
}
BENCH(waited_for);

void child(bench::state& s) {
  s.measure([us = s.axis<int>("us")](cudaStream_t stream) { kernels::parent(us, stream); });
}
BENCH(child).axis("us", {10, 200});
void childless(bench::state& s) {
  s.measure([](cudaStream_t stream) { kernels::childless(10, stream); });
}
BENCH(childless);

void blocks(bench::state& s) {
  constexpr std::size_t count = 1 << 26;
  s.measure([&, data = device_memory<float>(count * sizeof(float))](cudaStream_t stream) {
    kernels::touch(data.get(), count, s.axis<int>("block"), stream);
  });
}
BENCH(blocks).axis("block", {128, 1024});

void tunes_itself(bench::state& s) {
  s.measure([first = true](cudaStream_t stream) mutable {
    if (std::exchange(first, false)) spin(300'000, stream), cudaStreamSynchronize(stream);
    spin(100, stream);
  });
}
BENCH(tunes_itself).timeout(std::chrono::milliseconds{200});

void ends_arguments(bench::state& s) {
  s.measure([](cudaStream_t stream) { kernels::bulkiest(10, stream); });
}
BENCH(ends_arguments);

/// Each call ends with an event, as JAX's do. Only one that keeps time delays the stream.
void ends_event(bench::state& s) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, s.axis<bool>("timed") ? 0 : cudaEventDisableTiming);
  s.measure([&](cudaStream_t stream) { spin(10, stream), cudaEventRecord(event, stream); });
  cudaEventDestroy(event);
}
BENCH(ends_event).axis("timed", {0, 1});

void ends_copy(bench::state& s) {
  constexpr std::size_t bytes = 4096;
  const auto device = device_memory(bytes);
  void* pinned = nullptr;
  cudaMallocHost(&pinned, bytes);
  s.measure([&, up = s.axis<bool>("up")](cudaStream_t stream) {
    cudaMemcpyAsync(up ? device.get() : pinned, up ? pinned : device.get(), bytes,
                    cudaMemcpyDefault, stream);
  });
  cudaFreeHost(pinned);
}
BENCH(ends_copy).axis("up", {0, 1});

void faults(bench::state& s) {
  s.variant("slow", [](cudaStream_t stream) { spin(50, stream); });
  s.variant("faults", [](cudaStream_t stream) { kernels::write_to_null(stream); });
  s.variant("rejected", [](cudaStream_t stream) { kernels::too_many_threads(stream); });
  s.variant("quick", [](cudaStream_t stream) { spin(10, stream); });
  s.race();
}
BENCH(faults);

void resets(bench::state& s) {
  const auto when = s.axis<std::string>("when");
  if (when == "before") cudaDeviceReset();
  s.measure([&](cudaStream_t stream) {
    spin(10, stream);
    if (when == "during") cudaDeviceReset();
  });
  if (when == "after") cudaDeviceReset();
}
BENCH(resets).axis("when", {"before", "during", "after", "never"});

}  // namespace
