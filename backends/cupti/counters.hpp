#pragma once

#include "cuda/tracing/cupti_library.hpp"

#include <bench/backend.hpp>

namespace bench::detail {

/// Collects the hardware counters that the workload's settings name, in calls of their own, and
/// adds them to a finished result. Those that cannot be had become a warning.
void add_counters(const cupti_library& cupti, workload& work, result& finished);

}  // namespace bench::detail
