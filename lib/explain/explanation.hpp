#pragma once

#include "observe/case_workload.hpp"

#include <optional>

// A result is explained in two steps. The evidence needs the body, so it is gathered at once. The
// findings need the declared work, which may come after `measure`.

namespace bench::detail {

/// None unless the settings ask for it and the result was measured in full. What goes wrong becomes
/// a warning of the result's, or fails it if the device is lost.
std::optional<call_evidence> gather_evidence(const context& ctx, case_workload& work,
                                             const backend_traits& traits, result& measured);

/// Adds the findings, and the breakdown and counters behind them unless the result has its own.
void add_findings(result& described, const call_evidence& seen, const device_info& gpu);

}  // namespace bench::detail
