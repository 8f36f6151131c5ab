#pragma once

#include "common/tracing/operation.hpp"

#include <bench/sampling.hpp>

namespace bench::detail {

/// "the kernel scale(float*)"
std::string describe(const operation& op);

/// First start to last end.
nanoseconds span(const std::vector<operation>& call);

/// Totals one call's operations, which are in order of their start.
call_breakdown break_down(const std::vector<operation>& call, bool with_timeline);

}  // namespace bench::detail
