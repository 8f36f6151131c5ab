#pragma once

#include "observe/case_workload.hpp"

#include <deque>
#include <vector>

namespace bench::detail {

enum class purpose { measure_each, race };

/// Times the workloads under one backend, interleaved, and fills in the result of each. Outside a
/// race, the first is the baseline of the others' speed-ups. What goes wrong is recorded there, not
/// thrown.
void measure_together(const context& ctx, backend& chosen, purpose aim,
                      std::deque<case_workload>& workloads, std::vector<result>& results);

}  // namespace bench::detail
