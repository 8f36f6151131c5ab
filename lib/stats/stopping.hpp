#pragma once

#include "stats/estimate.hpp"

#include <bench/result.hpp>
#include <bench/settings.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace bench::detail {

/// Decides when a growing series of samples is enough: by a fixed count, the user's rule, or the
/// precision of the estimate. The time budget is the scheduler's business.
class stopping {
 public:
  /// `systematic_ns` is as for `summarize`. `config` must outlive this.
  stopping(const settings& config, double systematic_ns)
      : config_{&config}, systematic_ns_{systematic_ns} {}

  /// Call after each new sample. Cheap: the estimate is recomputed only as the series grows by a
  /// fraction of its length.
  std::optional<stop_reason> check(const std::vector<double>& samples_ns, seconds elapsed,
                                   const sample_layout& layout = {});

 private:
  /// Updates `latest_` if the series has grown by one part in `parts`, or shrunk; says if it did.
  bool look(const std::vector<double>& samples_ns, const sample_layout& layout, std::size_t parts);
  [[nodiscard]] bool precise() const;

  const settings* config_;
  double systematic_ns_;
  std::size_t looked_at_ = 0;  ///< the number of samples behind `latest_`
  estimate latest_;
};

}  // namespace bench::detail
