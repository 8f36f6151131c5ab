#pragma once

#include "cuda/tracing/trace.hpp"

#include <bench/backend.hpp>

namespace bench::detail {

/// Makes calls of the body behind the gate, and returns their operations with the GPU's timestamps.
/// It leaves tracing on, because starting that takes far longer than a short call.
std::vector<operation> trace_calls(workload& work, std::size_t calls, bool flushed);

/// The duration of the calibration's probe kernel by those timestamps, or none without CUPTI.
std::optional<double> trace_probe_ns();

}  // namespace bench::detail
