#pragma once

#include "cuda/tracing/counter_plan.hpp"
#include "cuda/tracing/trace.hpp"
#include "platform/evidence.hpp"

#include <functional>
#include <optional>

namespace bench::detail {

/// Counts a call in one range for each of so many kernel launches, or else in a single range.
using counter_reader = std::function<counter_readings(std::optional<std::size_t> launches)>;

/// Breaks a traced call down, and finds the counters of each of its kernels. Where one kernel is
/// nearly all of the call, the whole call's counters are taken for that kernel's.
call_evidence count_kernels(const std::vector<operation>& call, const counter_reader& read);

}  // namespace bench::detail
