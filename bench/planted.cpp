// The reference workloads, and a kernel of 20 µs that can be made slower by a known amount.
// verdicts.py uses them to count the mistakes of `benchctl ab` and `benchctl compare`.

#include "workloads.hpp"

#include <bench/bench.hpp>

#include <chrono>
#include <string>

namespace {

using namespace std::chrono_literals;

double slower_percent = 0;

void planted_20(bench::state& s) {
  constexpr auto start_and_end = 800ns;  // what a kernel takes on top of its spinning
  const auto time =
      std::chrono::round<std::chrono::nanoseconds>(20us * (1 + (slower_percent / 100)));
  s.measure([=](cudaStream_t stream) { workloads::spin(time - start_and_end, stream); });
}

/// About 100 µs, against itself and against half a percent more work.
void half_percent(bench::state& s) {
  s.variant("base", workloads::prepare_fma(3200));
  s.variant("same", workloads::prepare_fma(3200));
  s.variant("slower", workloads::prepare_fma(3216));
  s.measure();
}

}  // namespace

int main(int argc, char** argv) {
  for (const auto& w : workloads::reference()) {
    bench::add(w.name, [&w](bench::state& s) { s.measure(w.prepare()); });
  }
  bench::add("planted_20", planted_20);
  bool variants = false;
  return bench::program{}
      .option("--slower", "Make planted_20 this many percent slower",
              [](const std::string& percent) { slower_percent = std::stod(percent); })
      .flag("--variants", "Add half_percent, whose variants differ by 0.5%",
            [&] { variants = true; })
      .on_parsed([&] {
        if (variants) bench::add("half_percent", half_percent);
      })
      .run(argc, argv);
}
