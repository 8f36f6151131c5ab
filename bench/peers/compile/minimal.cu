#include <bench/bench.hpp>

__global__ void kernel() {}

void minimal(bench::state& s) {
  s.measure([](cudaStream_t stream) { kernel<<<1, 32, 0, stream>>>(); });
}
BENCH(minimal);

BENCH_MAIN();
