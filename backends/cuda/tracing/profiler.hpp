#pragma once

#include "cuda/tracing/counter_plan.hpp"
#include "cuda/tracing/cupti_library.hpp"

#include <bench/backend.hpp>

namespace bench::detail {

struct counting {
  std::vector<std::string> names;  ///< of metrics, or of sets of them
  bool flushed = true;
  /// If this is set, the call launches this many kernels, and each is a range of its own. They are
  /// then run one at a time. Otherwise the whole call is one range.
  std::optional<std::size_t> launches;
};

/// Collects hardware counters on the current device, in calls of their own. Those that cannot be
/// had become a warning. Tracing must be stopped.
counter_readings read_counters(const cupti_library& cupti, workload& work, const counting& asked);

}  // namespace bench::detail
