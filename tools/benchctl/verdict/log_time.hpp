#pragma once

#include <bench/result.hpp>

#include <cstddef>
#include <vector>

namespace bench::detail {

/// What one result says about the logarithm of its time.
struct log_time {
  /// The result must have a time.
  explicit log_time(const result& r);

  std::vector<double> passes;  ///< each process's estimate, less those that were disturbed
  std::size_t disturbed = 0;   ///< how many were left out
  double ns = 0;               ///< the estimate, less the disturbed passes
  double value = 0;            ///< its logarithm
  double deviation = 0;        ///< between the passes, as measured
  double floor = 0;            ///< between processes, as assumed
  double usual = 0;            ///< the noise that a healthy result of this kind may show
  double mode_gap = 0;
  double own_error = 0;        ///< the standard error within the process, if there was only one
  double slow_call_error = 0;  ///< what the number of slow calls that were sampled adds to a mean
};

}  // namespace bench::detail
