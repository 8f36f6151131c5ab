#pragma once

#include <bench/sampling.hpp>

#include <array>

namespace bench::detail {

class device;
class machine;

/// Knows how fast one GPU runs when rested. That is the best clock it has held in this process, not
/// its rated one, which a locked or a consumer card may never reach.
class clock_watch {
 public:
  /// Takes in a reading, and says whether it is below the rested clock.
  bool throttled(device& gpu, double sm_clock_mhz);

  /// Leaves the GPU idle until its clock is back, or until `deadline` on the machine's clock. A GPU
  /// that once failed to recover is not waited for again until it has been seen rested.
  bool rest(machine& m, device& gpu, seconds deadline);

 private:
  double rested_mhz_ = 0;
  std::array<double, 3> latest_{};
  bool hopeless_ = false;
};

}  // namespace bench::detail
