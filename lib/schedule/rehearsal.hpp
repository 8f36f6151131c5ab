#pragma once

#include "schedule/case_workload.hpp"

namespace bench::detail {

/// Makes the body's first call, runs its check, and watches further calls to fill in its profile.
/// Throws for a body that no backend could time.
void rehearse(const context& ctx, case_workload& work);

}  // namespace bench::detail
