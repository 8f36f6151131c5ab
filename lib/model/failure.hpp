#pragma once

#include <bench/error.hpp>
#include <bench/result.hpp>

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

inline rejection failed(failure_cause cause, std::string message) {
  return {status::failed, cause, std::move(message)};
}

/// Describes the exception that is being handled.
rejection current_rejection();

/// Removes everything that was measured from `r`, and records why.
void reject(result& r, rejection why);

}  // namespace bench::detail
