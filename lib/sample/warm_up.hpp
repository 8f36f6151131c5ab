#pragma once

#include "platform/thresholds.hpp"
#include "sample/candidate.hpp"

namespace bench::detail {

/// Finds the end of a body's warm-up. If the halves of a window of samples disagree, the first half
/// was warm-up and a longer window follows. If they agree the whole window is kept, so a steady
/// kernel pays nothing for the check.
class warm_up {
 public:
  /// Call after each sample. Drops those that were warm-up, and returns true once the rest agree.
  bool is_over(series& kept, const settings& config);
  /// Whether the last whole window showed a drift.
  [[nodiscard]] bool drifting() const { return drifting_; }

 private:
  std::size_t window_ = thresholds::first_window;
  bool drifting_ = false;
};

}  // namespace bench::detail
