// Counts the wrong winners of seeded races and raced sweeps, with the real scheduler on a scripted
// GPU. docs/performance.md sums up its table. Usage: bench_racing_simulated [RACES [NAME]]

#include "schedule/simulated_races.hpp"

#include <cstdio>
#include <string>

namespace {

using namespace script::races;
using namespace std::chrono_literals;

constexpr noise steady{20};

const std::vector<field> fields{
    {"25 steady, up to 3 times slower", 25, 20e3, {60}, 1.02, 3, {60}},
    {"240 steady, up to 10 times slower", 240, 5e3, {60}, 1.02, 10, {60}},
    {"40, all wrong by a hair", 40, 5e3, {60}, 1.0102, 1.0102, {60}},
    {"2, a hair over the precision apart", 2, 5e3, {60}, 1.0102, 1.0102, {60}},
    {"the same 40, the best 3 times as noisy", 40, 5e3, {180}, 1.0102, 1.0102, {60}},
    {"10, the best with two modes 1 µs apart", 10, 5e3, {20, 0.5, 1e3}, 1.03, 1.05, steady},
    {"the same, by launch phase", 10, 5e3, {20, 0.5, 1e3, true}, 1.03, 1.05, steady},
    {"the same, 70% in the slow mode", 10, 3e3, {20, 0.7, 1e3}, 1.03, 1.05, steady},
    {"240, the best with two modes", 240, 5e3, {20, 0.5, 1e3}, 1.03, 1.05, steady},
    {"10, all but the best with two modes", 10, 5e3, steady, 1.03, 1.05, {20, 0.5, 1e3}},
    {"10, a quarter of the best's calls twice as long",
     10,
     200e3,
     {400, 0.25, 160e3},
     1.03,
     1.05,
     {400}},
    {"40, 1% of all calls interrupted", 40, 5e3, {60, 0.01, 20e3}, 1.0102, 1.05, {60, 0.01, 20e3}},
    // The constants of the method were chosen without looking at the rest.
    {"25 of 100 µs, the best with two modes 15% apart",
     25,
     100e3,
     {200, 0.6, 15e3},
     1.03,
     1.05,
     {200}},
    {"10, the best with 35% in a slow mode", 10, 8e3, {30, 0.35, 1e3}, 1.03, 1.05, {30}},
    {"10, the best with 76% in a slow mode", 10, 2e3, {10, 0.76, 1e3}, 1.03, 1.05, {10}},
    {"25, the best with heavy tails", 25, 20e3, {400, 0, 0, false, true}, 1.01, 1.05, {50}},
    {"10 on a timer with steps of 1 µs", 10, 10e3, {50}, 1.01, 1.05, {50}, 1024ns},
    {"10 of 1 ms, a tenth of the best's calls 3 times as long",
     10,
     1e6,
     {1e3, 0.1, 1.67e6},
     1.2,
     1.5,
     {1e3}},
    {"240 of 1 ms, the best 10 times as noisy", 240, 1e6, {20e3}, 1.01, 1.05, {2e3}},
};

}  // namespace

int main(int argc, char** argv) try {
  const auto races = static_cast<unsigned>(argc > 1 ? std::max(1, std::stoi(argv[1])) : 1000);
  const std::string only = argc > 2 ? argv[2] : "";
  std::puts("| variants | race: wrong | imprecise | calls | sweep: wrong | calls |");
  std::puts("|---|---:|---:|---:|---:|---:|");
  for (const field& f : fields) {
    if (std::string{f.name}.find(only) == std::string::npos) continue;
    const tally raced = simulation{f, 2026}.run(contest::variants, races);
    const tally swept = simulation{f, 2026}.run(contest::sweep, races);
    std::printf("| %s | %u | %u | %.1f | %u | %.1f |\n", f.name, raced.wrong, raced.imprecise,
                raced.calls, swept.wrong, swept.calls);
    std::fflush(stdout);
  }
} catch (const std::exception& e) {
  std::fprintf(stderr, "bench_racing_simulated: %s\n", e.what());
  return 1;
}
