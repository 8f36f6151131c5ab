#pragma once

#include <bench/error.hpp>
#include <bench/result.hpp>

#include <atomic>
#include <string>

namespace bench::detail {

/// An error that knows its cause. Code acts on the cause, and the message is only for people.
class failure : public error {
 public:
  failure(failure_cause why, const std::string& message) : error{message}, cause{why} {}

  failure_cause cause;
};

/// Why a result has no time.
struct rejection {
  bench::status status = status::failed;
  std::optional<failure_cause> cause;  ///< set exactly when the status is `failed`
  std::string message;
};

/// Carries a rejection that was decided elsewhere, as on another rank.
class rejected : public error {
 public:
  explicit rejected(rejection given) : error{given.message}, why{std::move(given)} {}

  rejection why;
};

inline rejection failed(failure_cause cause, std::string message) {
  return {status::failed, cause, std::move(message)};
}

/// Describes the exception that is being handled.
rejection current_rejection();

/// Removes everything that was measured from `r`, and records why.
void reject(result& r, rejection why);

/// Lets another thread, or a signal handler, stop a measurement. The scheduler looks at it between
/// samples, when no gate is shut.
class cancellation {
 public:
  void request() noexcept { requested_ = true; }
  void clear() noexcept { requested_ = false; }
  [[nodiscard]] bool requested() const noexcept { return requested_; }

  /// How often the scheduler has looked, which shows whether it is getting anywhere.
  [[nodiscard]] std::size_t looks() const noexcept { return looks_; }

  void throw_if_requested() const {
    ++looks_;
    if (requested_) throw failure{failure_cause::cancelled, "the measurement was cancelled"};
  }

 private:
  std::atomic<bool> requested_{false};
  mutable std::atomic<std::size_t> looks_{0};
};

}  // namespace bench::detail
