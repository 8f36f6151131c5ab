// Each part must fail to compile, because accepting it would change what the benchmark does.

#include <nvbench/nvbench.cuh>

#ifdef MAIN_HOOK
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv) std::cout << "setting up a memory pool\n"
#endif

#ifdef READING_TIMES
double mean_time(nvbench::state& state) {
  return state.get_summary("nv/cold/time/gpu/mean").get_float64("value");
}
#endif

NVBENCH_MAIN
