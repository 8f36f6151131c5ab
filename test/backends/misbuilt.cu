// Compiled with -G, and as PTX for the oldest architecture.

#include <bench/bench.hpp>

namespace {

__global__ void kernel() {}

void misbuilt(bench::state& s) {
  s.measure([](cudaStream_t stream) { kernel<<<1, 1, 0, stream>>>(); });
}
BENCH(misbuilt);

}  // namespace
