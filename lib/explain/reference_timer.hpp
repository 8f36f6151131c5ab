#pragma once

#include "platform/context.hpp"

#include <optional>

namespace bench::detail {

/// The method that matches a result's. A user's backend is not given the library's kernels to time,
/// so the built-in one that is most like it stands in. None if there is no such backend.
std::optional<reference_method> choose_reference_method(machine& m, const backend_traits& traits,
                                                        const result& measured, bool rotating);

/// Times the reference kernels by one method, and remembers the times for as long as the device
/// lives. Throws if a time cannot be had.
class reference_timer {
 public:
  /// A time that was taken at a lower clock than `sm_clock_mhz` is taken again.
  reference_timer(device& gpu, reference_kernels& kernels, const reference_method& method,
                  double sm_clock_mhz)
      : gpu_{gpu}, kernels_{kernels}, method_{method}, sm_clock_mhz_{sm_clock_mhz} {}

  /// The time of a kernel that does nothing.
  double launch_ns() { return time_ns({}, 1); }
  /// The time of a kernel that only moves these bytes, its launch included.
  double traffic_ns(double read, double written);

 private:
  double time_ns(traffic lap, unsigned laps);
  reference_time measure(const traffic_launch& launch);

  device& gpu_;
  reference_kernels& kernels_;
  reference_method method_;
  double sm_clock_mhz_;
};

}  // namespace bench::detail
