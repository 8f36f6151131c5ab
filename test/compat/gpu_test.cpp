#include "run.hpp"

#include <cuda_runtime_api.h>

#include <cstdlib>

TEST_CASE("unchanged nvbench sources read right under every backend") {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) std::exit(77);

  const auto results = run({"--backend", "all", "-d", "0"});
  REQUIRE(results.size() == 16);
  for (const auto& r : results) {
    CAPTURE(r.id, r.message.value_or(""));
    CHECK(r.time_ns.value_or(bench::timing{}).estimate == Approx(102e3).margin(4e3));
  }
  CHECK(results.front().metrics.at(0).value > 0);
}
