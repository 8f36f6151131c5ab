#pragma once

#include <nvbench/benchmark_base.cuh>

#define BENCH_NVBENCH_PASTE(a, b) a##b
#define BENCH_NVBENCH_UNIQUE(number) BENCH_NVBENCH_PASTE(bench_nvbench_, number)
#define BENCH_NVBENCH_ADD(id, ...)                  \
  static ::nvbench::benchmark_base id{__VA_ARGS__}; \
  BENCH([](::bench::state& bench_state) { id(bench_state); }) << id

#define NVBENCH_TYPE_AXES(...) ::nvbench::type_list<__VA_ARGS__>

/// Registers `function(nvbench::state&)`.
#define NVBENCH_BENCH(...)                                                                     \
  BENCH_NVBENCH_ADD(BENCH_NVBENCH_UNIQUE(__COUNTER__), #__VA_ARGS__, ::nvbench::type_list<>{}, \
                    [](::nvbench::state& bench_state, auto) { __VA_ARGS__(bench_state); })

/// Registers `function(nvbench::state&, nvbench::type_list<Ts...>)` over a `NVBENCH_TYPE_AXES`.
#define NVBENCH_BENCH_TYPES(function, ...)                         \
  BENCH_NVBENCH_ADD(                                               \
      BENCH_NVBENCH_UNIQUE(__COUNTER__), #function, __VA_ARGS__{}, \
      [](::nvbench::state& bench_state, auto bench_types) { function(bench_state, bench_types); })
