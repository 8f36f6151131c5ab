#pragma once

#include <bench/sampling.hpp>

#include <cstddef>

namespace bench::detail {

class device;
struct context;

/// Knows how fast one GPU runs when rested. That is not its rated clock, which a locked or a
/// consumer card may never reach. It is the best clock that it has shown in this process, until it
/// stays lower for no reason: a boost clock wanders, and the best may have been an overshoot.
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
  seconds time_off_{};             ///< since the last long run of those
  seconds waited_in_vain_{};       ///< while nothing was holding the clock down
  bool settled_ = false;           ///< `rested_mhz_` has come down, and no longer goes up
  bool gave_up_ = false;
};

}  // namespace bench::detail
