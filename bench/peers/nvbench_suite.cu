// The reference workloads, for an installed nvbench to time. compare.py builds and runs this.

#include "workloads.hpp"

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using std::chrono::steady_clock;

void print_seconds_since(steady_clock::time_point start, const char* what) {
  const std::chrono::duration<double> spent = steady_clock::now() - start;
  std::printf("\nseconds %s %.6f\n", what, spent.count());
}

}  // namespace

// The span that is compared: from when the context exists until the results are written.
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv) \
  NVBENCH_CUDA_CALL(cudaFree(nullptr));                \
  const auto started = steady_clock::now()
#define NVBENCH_MAIN_FINALIZE_CUSTOM_PRE() print_seconds_since(started, "all")

#include <nvbench/nvbench.cuh>

namespace {

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const auto& w : workloads::reference()) all.emplace_back(w.name);
  return all;
}

void suite(nvbench::state& state) {
  for (const auto& w : workloads::reference()) {
    if (state.get_string("workload") != w.name) continue;
    const auto started = steady_clock::now();
    const auto call = w.prepare();
    state.exec([&](nvbench::launch& launch) { call(launch.get_stream()); });
    print_seconds_since(started, w.name);
  }
}

}  // namespace

NVBENCH_BENCH(suite).add_string_axis("workload", names());

NVBENCH_MAIN
