#pragma once

#include <bench/sampling.hpp>

#include <cstddef>

namespace bench::detail {

class device;
struct context;

/// Knows how fast one GPU runs when rested. That is the best clock it has shown in this process,
/// not its rated one, which a locked or a consumer card may never reach.
class clock_watch {
 public:
  /// Takes in a reading, and says whether it is off the rested clock.
  bool unrested(device& gpu, double sm_clock_mhz);

  /// Leaves the GPU idle until its clock is back, or until `deadline` on the machine's clock. A GPU
  /// that once failed to recover is not waited for again until it has stayed rested for a while.
  bool rest(const context& ctx, seconds deadline);

 private:
  bool is_off(device& gpu, double sm_clock_mhz);

  double rested_mhz_ = 0;
  std::size_t good_readings_ = 0;  ///< in a row
  bool gave_up_ = false;
};

}  // namespace bench::detail
