#include "cuda/sensors/nvml.hpp"
#include "support/catch.hpp"

#include <cstdlib>

using namespace bench::detail;

TEST_CASE("readings belong to the GPU with the UUID, whatever its ordinal") {
  setenv("BENCH_NVML_LIBRARY", FAKE_NVML, 1);
  const nvml library;

  const telemetry busy = gpu_sensors{library, "GPU-b"}.read();
  CHECK(busy.temperature_c == 80);
  CHECK(busy.throttle_reasons == std::vector<std::string>{"sw-power-cap"});
  CHECK(busy.slowed);
  CHECK(busy.shared);

  gpu_sensors idle_gpu{library, "GPU-a"};
  const telemetry idle = idle_gpu.read();
  CHECK(idle.temperature_c == 30);
  CHECK_FALSE(idle.slowed);
  CHECK_FALSE(idle.shared);
  CHECK_FALSE(idle_gpu.next_energy_step());  // absent

  const telemetry slice = gpu_sensors{library, "MIG-c"}.read();
  CHECK_FALSE(slice.temperature_c);
  CHECK(slice.shared);

  CHECK_THAT(gpu_sensors(library, "GPU-z").trouble().value(), ContainsSubstring("refused"));
}

TEST_CASE("a missing NVML is a cause, not an error") {
  setenv("BENCH_NVML_LIBRARY", "/no/such/nvml.so", 1);
  const nvml library;
  gpu_sensors sensors{library, "GPU-a"};
  CHECK_FALSE(sensors.read().temperature_c);
  CHECK_THAT(sensors.trouble().value(), ContainsSubstring("/no/such/nvml.so"));
}
