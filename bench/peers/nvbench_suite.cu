// The reference workloads, for an installed nvbench to time. compare.py builds and runs this.

#include "workloads.hpp"

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

// The span that is compared: from when the context exists until the results are written.
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv) \
  NVBENCH_CUDA_CALL(cudaFree(nullptr));                \
  const auto started = std::chrono::steady_clock::now()
#define NVBENCH_MAIN_FINALIZE_CUSTOM_PRE() \
  std::printf("\n%.6f\n",                  \
              std::chrono::duration<double>{std::chrono::steady_clock::now() - started}.count())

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
    const auto call = w.prepare();
    state.exec([&](nvbench::launch& launch) { call(launch.get_stream()); });
  }
}

}  // namespace

NVBENCH_BENCH(suite).add_string_axis("workload", names());

NVBENCH_MAIN
