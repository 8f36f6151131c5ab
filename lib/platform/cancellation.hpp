#pragma once

#include "model/failure.hpp"

#include <atomic>

namespace bench::detail {

/// Lets another thread, or a signal handler, stop a measurement. The scheduler looks at it between
/// samples, when no gate is shut.
class cancellation {
 public:
  void request() noexcept { requested_ = true; }
  void clear() noexcept { requested_ = false; }
  [[nodiscard]] bool requested() const noexcept { return requested_; }

  void throw_if_requested() const {
    if (requested_) throw failure{failure_cause::cancelled, "the measurement was cancelled"};
  }

 private:
  std::atomic<bool> requested_{false};
};

}  // namespace bench::detail
