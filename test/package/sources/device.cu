#include <bench/bench.hpp>

#include <string>

__global__ void nothing() {}

void launch(bench::state& s) {
  s.measure([](cudaStream_t stream) { nothing<<<1, 1, 0, stream>>>(); });
}
BENCH(launch);

void print(bench::state& s) {
  s.measure([] { bench::do_not_optimize(std::to_string(1.5)); });
}
BENCH(print).cpu();

BENCH_MAIN();
