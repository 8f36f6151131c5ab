#pragma once

#include "platform/context.hpp"

#include <optional>

namespace bench::detail {

/// Finds the limits of one case's results.
class limit_finder {
 public:
  /// None if the result declares no work, if the peak that it needs is unknown, or if the device's
  /// own times cannot be measured. It throws nothing, and leaves no CUDA error pending.
  std::optional<limit> find(const context& ctx, const backend_traits& traits, bool rotating,
                            const result& described);

 private:
  bool failed_ = false;  ///< what could not be measured for one result is not tried for the others
};

}  // namespace bench::detail
