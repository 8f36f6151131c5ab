#pragma once

#include <cstddef>
#include <random>

namespace bench::detail {

/// What a launch costs depends on how many kernels went before it in its stream. On Hopper the cost
/// repeats every 8 launches and swings by a microsecond, so samples that each make the same number
/// of launches can stay in one phase for good. Empty kernels before each sample move it on.
///
/// One goes before every second round, so two rounds make an odd number of launches, however many a
/// round itself makes. The even rounds of a block then visit each phase once, and so do the odd
/// ones. Each block also starts at a random offset. That makes the blocks independent, keeps them
/// out of step with the body, and covers every other period, only more slowly.
class launch_phases {
 public:
  static constexpr std::size_t period = 8;
  static constexpr std::size_t block = 2 * period;

  explicit launch_phases(std::size_t seed) : random_{seed} {}

  /// How many empty kernels go before this round. Rounds count from 0.
  std::size_t padding(std::size_t round) {
    return round % block == 0 ? random_padding() : 1 - round % 2;
  }

  /// For a launch that is not part of a block.
  std::size_t random_padding() { return random_() % period; }

 private:
  std::mt19937_64 random_;
};

}  // namespace bench::detail
