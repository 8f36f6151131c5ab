// Prints the error rates that docs/performance.md sums up. Arguments: the number of trials, and a
// seed.

#include "benchctl/simulated_gate.hpp"
#include "model/format.hpp"

#include <iostream>
#include <string>

using namespace bench::detail;
using namespace bench::test;

namespace {

/// One column for each shape of noise.
template <class Count>
void print_row(const std::string& title, const Count& count) {
  std::cout << "| " << title << " |";
  for (const shape kind : shapes) std::cout << ' ' << count(kind) << " |";
  std::cout << '\n' << std::flush;
}

void print_one_kernel(int trials, unsigned seed) {
  std::cout << "ab on one kernel: change, noise, budget in rounds; same / slower (mean rounds)\n";
  for (const double percent : {0, 4}) {
    for (const auto& row : {std::pair{0.5, 14}, {1, 14}, {3, 14}, {3, 60}, {5, 14}, {5, 60}}) {
      print_row(format("{}% | {}% | {}", percent, row.first, row.second), [&](shape kind) {
        ab_verdicts found = simulate_kernel(noise{kind, seed}, row.first / 100, 1 + (percent / 100),
                                            row.second, trials);
        return format("{} / {} ({:.0f})", found.count[verdict::same], found.count[verdict::slower],
                      static_cast<double>(found.rounds) / trials);
      });
    }
  }
}

void print_compare(int trials, unsigned seed) {
  std::cout << "\ncompare: results, noise, passes; false verdicts / a 5% slowdown caught\n";
  for (const scenario& s : {scenario{5, 1, 0.015},
                            {14, 1, 0.0039},
                            {14, 1, 0.008},
                            {14, 1, 0.015},
                            {14, 2, 0.015},
                            {14, 5, 0.015},
                            {30, 1, 0.0039},
                            {30, 1, 0.015},
                            {100, 1, 0.0039},
                            {100, 1, 0.015}}) {
    print_row(format("{} | {:.2g}% | {}", s.results, 100 * s.deviation, s.passes), [&](shape kind) {
      return format("{} / {}", false_compares(kind, s, trials, seed),
                    caught_by_compare(s, 1.05, trials, kind, seed));
    });
  }
}

void print_suites(int trials, unsigned seed) {
  std::cout << "\nab on unchanged suites: results; false verdicts\n";
  for (const std::size_t results : {14U, 100U}) {
    print_row(std::to_string(results),
              [&](shape kind) { return false_abs(kind, results, trials, seed); });
  }
  std::cout << "\nab --threshold 0.5 on a suite like the reference one: slowdown of one kernel\n";
  for (const double percent : {0, 1}) {
    print_row(format("{}%", percent), [&](shape kind) {
      const ab_counts c = simulate_suite(kind, 1 + (percent / 100), trials, seed);
      return format("{} false, {} caught, {} inconclusive, median {:.1f} s", c.false_verdicts,
                    c.caught, c.inconclusive, median(c.seconds));
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: gate_rates TRIALS SEED\n";
    return 2;
  }
  const int trials = std::stoi(argv[1]);
  const auto seed = static_cast<unsigned>(std::stoul(argv[2]));
  print_one_kernel(trials, seed);
  print_compare(trials, seed);
  print_suites(trials, seed);
}
