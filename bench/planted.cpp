// The reference workloads, two of which can be made slower by a known amount. verdicts.py uses them
// to measure what a comparison detects.

#include "workloads.hpp"

#include <bench/bench.hpp>

#include <cmath>
#include <string>

namespace {

double extra_work = 0;

workloads::call prepare(const workloads::workload& w) {
  const auto more = [](double amount) { return std::lround(amount * (1 + extra_work)); };
  if (w.name == std::string{"fma_4096"})
    return workloads::prepare_fma(static_cast<int>(more(4096)));
  if (w.name == std::string{"copy_512"}) {
    return workloads::prepare_copy(static_cast<std::size_t>(more(512 * 1024)) * 1024);
  }
  return w.prepare();
}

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
  for (const auto& w : workloads::reference()) {
    bench::add(w.name, [&w](bench::state& s) { s.measure(prepare(w)); });
  }
  return bench::program{}
      .option("--slower", "Percent of extra work for fma_4096 and copy_512",
              [](const std::string& percent) { extra_work = std::stod(percent) / 100; })
      .run(argc, argv);
}
