#include "common/nvml.hpp"
#include "support/catch.hpp"

#include <cstdlib>

using namespace bench::detail;

TEST_CASE("readings belong to the GPU with the UUID, whatever its ordinal") {
  setenv("BENCH_NVML_LIBRARY", FAKE_NVML, 1);
  const auto library = nvml::load();

  const telemetry busy = gpu_monitor::find(library, "GPU-b").value->read();
  CHECK(busy.power_w == 690);
  CHECK(busy.throttle_reasons == std::vector<std::string>{"sw-power-cap"});
  CHECK(busy.slowed);
  CHECK(busy.shared);

  const auto idle_gpu = gpu_monitor::find(library, "GPU-a").value;
  const telemetry idle = idle_gpu->read();
  CHECK(idle.power_w == 70);
  CHECK_FALSE(idle.slowed);
  CHECK_FALSE(idle.shared);
  CHECK_FALSE(idle.temperature_c);            // refused
  CHECK_FALSE(idle_gpu->next_energy_step());  // absent

  CHECK_THAT(gpu_monitor::find(library, "MIG-c").cause, ContainsSubstring("refused"));
}

TEST_CASE("a missing NVML is a cause, not an error") {
  setenv("BENCH_NVML_LIBRARY", "/no/such/nvml.so", 1);
  const auto monitor = gpu_monitor::find(nvml::load(), "GPU-a");
  CHECK_FALSE(monitor.value);
  CHECK_THAT(monitor.cause, ContainsSubstring("/no/such/nvml.so"));
}
