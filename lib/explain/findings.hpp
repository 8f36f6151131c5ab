#pragma once

#include "model/document.hpp"
#include "platform/evidence.hpp"

#include <vector>

namespace bench::detail {

/// What holds the call back: at most three findings for each kernel that matters, and any about the
/// whole call, gravest first. The result has its time, its work and, if there is one, its limit.
std::vector<finding> draw_findings(const call_evidence& seen, const result& described,
                                   const device_info& gpu);

}  // namespace bench::detail
