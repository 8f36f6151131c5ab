// Workloads that can be made slower by a known amount, to measure what a comparison detects.

#include "workloads.hpp"

#include <bench/bench.hpp>

#include <cmath>
#include <string>

namespace {

double extra_work = 0;

void fma_4096(bench::state& s) {
  s.measure(workloads::prepare_fma(static_cast<int>(std::lround(4096 * (1 + extra_work)))));
}
BENCH(fma_4096);

void copy_512(bench::state& s) {
  const auto kib = static_cast<std::size_t>(std::lround(512 * 1024 * (1 + extra_work)));
  s.measure(workloads::prepare_copy(kib * 1024));
}
BENCH(copy_512);

/// About 100 µs, against itself and against half a percent more work.
void half_percent(bench::state& s) {
  s.variant("base", workloads::prepare_fma(3200));
  s.variant("same", workloads::prepare_fma(3200));
  s.variant("slower", workloads::prepare_fma(3216));
  s.measure();
}
BENCH(half_percent);

}  // namespace

int main(int argc, char** argv) {
  return bench::program{}
      .option("--slower", "Percent of extra work",
              [](const std::string& percent) { extra_work = std::stod(percent) / 100; })
      .run(argc, argv);
}
