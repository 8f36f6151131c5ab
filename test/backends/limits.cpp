// The limit and the findings. bench/limits holds them to their targets.

#include "harness.hpp"

namespace {

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
}

}  // namespace

TEST_CASE("no read is much quicker than its limit, and finding that keeps no memory", "[limit]") {
  const auto backend = EVERY_GPU_BACKEND();
  const std::size_t bytes = GENERATE(4U << 20, 256U << 20);
  require_gpu();
  const auto data = device_memory(bytes);
  const auto reading = [&](bool declared) {
    return measured(backend, [&](bench::state& s) {
      if (declared) s.bytes(bytes);
      s.measure([&](cudaStream_t stream) { kernels::read(data.get(), bytes, stream); });
    });
  };
  CHECK_FALSE(reading(false).limit);
  const std::size_t before = free_memory();
  const bench::limit least = reading(true).limit.value();
  CAPTURE(backend, bytes, least.launch_ns, least.time_ns);
  CHECK(least.launch_ns > 0);
  CHECK(least.share < 1.1);
  CHECK(least.share > 0.3);
  CHECK(free_memory() + (16 << 20) > before);
}

TEST_CASE("one spinning thread is far from its limit, and is told why", "[explain]") {
  bench::settings how;
  how.explain = true;
  const auto spinning = [](bench::state& s) {
    s.flops(1).measure([](cudaStream_t stream) { kernels::spin(200, stream); });
  };
  const auto r = measured(EVERY_GPU_BACKEND(), spinning, how);
  CHECK(r.limit.value().by == bench::limited_by::launch);
  CHECK(r.limit->share < 0.05);
  REQUIRE_FALSE(r.findings.empty());
  CHECK(r.findings[0].code == "few-blocks");
  CHECK_THAT(r.findings[0].kernel, ContainsSubstring("spin_kernel"));
}
