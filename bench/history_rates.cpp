// Prints the rates that docs/performance.md sums up. Arguments: the number of trials, and a seed.

#include "benchctl/simulated_history.hpp"

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  using namespace bench::test;
  if (argc != 3) {
    std::fputs("usage: history_rates TRIALS SEED\n", stderr);
    return 2;
  }
  const int trials = std::stoi(argv[1]);
  std::mt19937_64 seeds{std::stoull(argv[2])};
  std::printf("| noise |");
  for (const history_shape& shape : history_shapes) std::printf(" %s |", shape.name);
  std::printf("\n|---|");
  for (std::size_t i = 0; i < history_shapes.size(); ++i) std::printf("---:|");
  for (const history_noise& noise : history_noises) {
    std::printf("\n| %s |", noise.name);
    for (const history_shape& shape : history_shapes) {
      std::printf(" %d |", count_right(shape, noise, trials, seeds()));
    }
  }
  std::printf("\n");
}
