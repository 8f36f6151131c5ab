#pragma once

#include "sample/sample_source.hpp"

namespace bench::detail {

/// Traces more calls of a body whose time, `whole`, includes the host's, and returns how long the
/// GPU works in one. A slow call is not made again, and the rehearsal's serves. Returns none if the
/// calls cannot be traced.
std::optional<interval> measure_busy_time(const context& ctx, const sample_source& source,
                                          const timing& whole);

}  // namespace bench::detail
