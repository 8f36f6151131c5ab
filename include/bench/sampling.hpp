#pragma once

#include <chrono>
#include <cstddef>

namespace bench {

using seconds = std::chrono::duration<double>;
using nanoseconds = std::chrono::duration<double, std::nano>;

/// What `cold` and `cupti` do to L2 before each sample.
enum class flush_mode {
  clean,  ///< a read sweep: the call finds nothing of its own, and nothing to write back
  dirty,  ///< a write sweep: the call also pays to evict modified lines
  none,
};

/// What a stopping rule is shown after each sample.
struct sampling_progress {
  const double* samples_ns;  ///< `count` per-call times, oldest first
  std::size_t count;
  nanoseconds estimate;
  nanoseconds half_width;  ///< of the 95% interval; infinite while it is unknown
  seconds elapsed;
};

}  // namespace bench
