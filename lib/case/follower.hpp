#pragma once

#include "observe/case_workload.hpp"

#include <deque>
#include <string>
#include <vector>

namespace bench::detail {

/// Takes the steps that rank 0 orders, and returns what it finishes with. `backends` are the job's.
std::string follow(team& ranks, const context& ctx, std::vector<backend*> backends,
                   std::deque<case_workload>& workloads);

}  // namespace bench::detail
