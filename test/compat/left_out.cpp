// This must fail to compile, because accepting it would leave the benchmarks without their set-up.

#include <nvbench/nvbench.cuh>

#ifdef WITH_ENVIRONMENT
struct memory_pool {};
#define NVBENCH_ENVIRONMENT memory_pool
#endif

NVBENCH_MAIN
