#pragma once

#include <cstddef>
#include <random>

namespace bench::detail {

/// What a launch costs depends on how many kernels went before it in its stream. On Hopper the cost
/// repeats every 8 launches and swings by a microsecond, so samples that each make the same number
/// of launches can stay in one phase for good. Empty kernels before each sample move it on.
///
/// Round i of a block is preceded by i mod 8 of them. Their sums are the triangular numbers, which
/// visit every phase of a period of 2, 4 or 8 equally often in 16 rounds, however many launches a
/// round itself makes. Each block also starts at a random offset. That makes the blocks
/// independent, keeps them out of step with the body, and covers every other period, only more
/// slowly.
class launch_phases {
 public:
  static constexpr std::size_t block = 16;

  explicit launch_phases(std::size_t seed) : random_{seed} {}

  /// How many empty kernels go before this round. Rounds count from 0.
  std::size_t padding(std::size_t round) {
    return round % block == 0 ? random_() % (2 * block) : round % (block / 2);
  }

  /// For a launch that is not part of a block.
  std::size_t random_padding() { return random_() % (block / 2); }

 private:
  std::mt19937_64 random_;
};

}  // namespace bench::detail
