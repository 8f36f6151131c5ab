#pragma once

#include "schedule/case_workload.hpp"

#include <deque>
#include <vector>

namespace bench::detail {

/// Times the workloads under one backend, interleaved, and fills in the result of each. The first
/// is the baseline of the others' speed-ups. What goes wrong is recorded there, not thrown.
void measure_together(const context& ctx, backend& chosen, std::deque<case_workload>& workloads,
                      std::vector<result>& results);

}  // namespace bench::detail
