// The flush, the breakdown, the memory resource and the counters.

#include "harness.hpp"
#include "support/warns.hpp"

#include <bench/rotating.hpp>

#include <nvtx3/nvToolsExt.h>

#include <memory_resource>
#include <set>

namespace {

std::size_t quarter_of_l2() {
  require_gpu();
  int bytes = 0;
  cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, 0);
  return static_cast<std::size_t>(bytes) / 4 / 4096 * 4096;
}

void read_quarter(bench::state& s) {
  const auto bytes = quarter_of_l2();
  s.measure([=, data = device_memory(bytes)](cudaStream_t stream) {
    kernels::read(data.get(), bytes, stream);
  });
}

bench::settings flushing(bench::flush_mode mode) {
  bench::settings how;
  how.flush = mode;
  return how;
}

double counter(const bench::result& r, const std::string& name) {
  const auto found =
      std::find_if(r.counters.begin(), r.counters.end(), [&](auto& m) { return m.name == name; });
  INFO((r.warnings.empty() ? "" : r.warnings.back().message));
  REQUIRE(found != r.counters.end());
  return found->value;
}

}  // namespace

TEST_CASE("a clean flush makes data cold, and a dirty one adds write-backs") {
  const auto backend = GENERATE(as<std::string>{}, "cold", "cupti");
  const double none = us(measured(backend, read_quarter, flushing(bench::flush_mode::none)));
  const double clean = us(measured(backend, read_quarter));
  const double dirty = us(measured(backend, read_quarter, flushing(bench::flush_mode::dirty)));
  CHECK(clean > 1.15 * none);
  CHECK(dirty > 1.05 * clean);
}

TEST_CASE("persisting lines are flushed too, unless they are to be kept", "[.][persisting-l2]") {
  const auto bytes = quarter_of_l2();
  if (cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 2 * bytes) != cudaSuccess) {
    skip_test("this GPU has no persisting L2");
  }
  const auto data = device_memory(bytes);
  const auto read_by = [&](const std::string& how) {
    return [&, how](bench::state& s) {
      cudaStreamAttrValue window{};
      window.accessPolicyWindow = {data.get(), bytes, 1, cudaAccessPropertyPersisting,
                                   cudaAccessPropertyStreaming};
      if (how == "window") {
        cudaStreamSetAttribute(s.stream(), cudaStreamAttributeAccessPolicyWindow, &window);
      }
      const auto read = how == "hint" ? kernels::read_persisting : kernels::read;
      s.measure([&](cudaStream_t stream) { read(data.get(), bytes, stream); });
    };
  };
  bench::settings keep;
  keep.keep_persisting_l2 = true;
  const double cold = us(measured("cold", read_by("plain")));
  for (const char* how : {"window", "hint"}) {
    CAPTURE(how);
    // An H200's DRAM is so quick that it costs only 8% here.
    CHECK(us(measured("cold", read_by(how), keep)) < 0.96 * cold);
    CHECK(us(measured("cold", read_by(how))) == Approx(cold).epsilon(0.025));
  }
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0);
}

TEST_CASE("a stream keeps its attributes through a measurement in the set-up, and no longer") {
  require_gpu();
  const auto window_bytes = [](cudaStream_t stream) {
    cudaStreamAttrValue value{};
    cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
    return value.accessPolicyWindow.num_bytes;
  };
  constexpr std::size_t bytes = 1 << 20;
  const auto data = device_memory(bytes);
  const auto spin = [](cudaStream_t stream) { kernels::spin(10, stream); };
  for (int round = 0; round < 2; ++round) {
    measured("cold", [&](bench::state& s) {
      CHECK(window_bytes(s.stream()) == 0);
      cudaStreamAttrValue window{};
      window.accessPolicyWindow = {data.get(), bytes, 1, cudaAccessPropertyStreaming,
                                   cudaAccessPropertyStreaming};
      cudaStreamSetAttribute(s.stream(), cudaStreamAttributeAccessPolicyWindow, &window);
      measured("cold", [&](bench::state& inner) { inner.measure(spin); });
      CHECK(window_bytes(s.stream()) == bytes);
      s.measure(spin);
    });
  }
}

TEST_CASE("rotating inputs are cold under hot and graph") {
  const auto backend = GENERATE(as<std::string>{}, "hot", "graph");
  const auto bytes = quarter_of_l2();
  const auto rotated = measured(backend, [&](bench::state& s) {
    bench::rotating inputs{s, bytes, [&] { return device_memory(bytes); }};
    s.measure([&](cudaStream_t stream) { kernels::read(inputs.next().get(), bytes, stream); });
  });
  CHECK(us(rotated) > 1.15 * us(measured(backend, read_quarter)));
}

TEST_CASE("time is charged to kernels and to the ranges that launched them") {
  const auto backend = GENERATE(as<std::string>{}, "cupti", "graph");
  bench::settings traced;
  traced.timeline = backend == "graph";
  const auto with_ranges = [](bench::state& s) {
    s.measure([](cudaStream_t stream) {
      nvtxRangePushA("first");
      kernels::spin(10, stream);
      kernels::side(20, stream);
      nvtxRangePop();
      const auto second = nvtxRangeStartA("second");
      kernels::late(30, stream);
      nvtxRangeEnd(second);
    });
  };
  const auto r = measured(backend, with_ranges, traced);
  CAPTURE(backend);
  REQUIRE(r.breakdown);
  const auto& operations = r.breakdown->operations;
  REQUIRE(operations.size() == 3);
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(operations[i].time_ns == Approx(10e3 * static_cast<double>(i + 1)).margin(1e3));
  }
  CHECK_THAT(operations[1].name, ContainsSubstring("side_kernel(int)"));
  CHECK(operations[1].shape->block[0] == 1);
  CHECK(operations[1].shape->registers > 0);

  const auto& ranges = r.breakdown->ranges;
  REQUIRE(ranges.size() == 2);
  CHECK(ranges[0].name == "first");
  CHECK(ranges[0].time_ns == Approx(30e3).margin(2e3));
  CHECK(ranges[1].name == "second");
  CHECK(ranges[1].time_ns == Approx(30e3).margin(1e3));
}

TEST_CASE("the memory resource reuses blocks behind the gate and in a graph") {
  std::set<void*> addresses;
  const auto r = measured(EVERY_GPU_BACKEND(), [&](bench::state& s) {
    s.measure([&](cudaStream_t stream) {
      auto* memory = s.memory_resource(stream);
      void* a = memory->allocate(1 << 20, 1);
      void* b = memory->allocate(100, 1);
      addresses.insert({a, b});
      kernels::read(a, 1 << 20, stream);
      memory->deallocate(b, 100, 1);
      memory->deallocate(a, 1 << 20, 1);
    });
  });
  CHECK(r.gated);
  CHECK(addresses.size() == 2);
  for (void* address : addresses) CHECK(reinterpret_cast<std::uintptr_t>(address) % 256 == 0);
  REQUIRE(r.memory);
  CHECK(r.memory->allocations == 2);
  CHECK(r.memory->peak_bytes == (1 << 20) + 100);
}

TEST_CASE("counters see cold data come from DRAM, and leave later times alone", "[.][counters]") {
  const double before = us(measured("cupti", read_quarter));
  bench::settings how;
  how.counters = {"no__such_metric.sum", "default"};
  const auto r = measured("cupti", read_quarter, how);
  CHECK(us(r) == Approx(before).epsilon(0.05));
  CHECK(us(measured("cupti", read_quarter)) == Approx(before).epsilon(0.05));

  REQUIRE(warns(r, "no-counters"));
  for (const char* excuse : {"forbidden", "CUDA 12.6.2", "AddressSanitizer"}) {
    const std::string& message = r.warnings.back().message;
    if (message.find(excuse) != std::string::npos) skip_test(message);
  }
  CHECK_THAT(r.warnings.back().message, ContainsSubstring("no__such_metric.sum"));
  CHECK(counter(r, "dram__bytes_read.sum") == Approx(quarter_of_l2()).epsilon(0.1));
  CHECK(counter(r, "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct") == Approx(100));
}

TEST_CASE("a kernel that only stores has no load efficiency to repeat", "[.][counters]") {
  bench::settings how;
  how.counters = {"default"};
  const auto stores = [](bench::state& s) {
    s.measure([data = device_memory<float>(4 << 20)](cudaStream_t stream) {
      kernels::fill(data.get(), 1 << 20, stream);
    });
  };
  const auto r = measured("cupti", stores, how);
  const std::string efficiency = "smsp__sass_average_data_bytes_per_sector_mem_global_op_";
  CHECK(counter(r, efficiency + "st.pct") == Approx(100));
  CHECK(counter(r, efficiency + "ld.pct") == 0);
}
