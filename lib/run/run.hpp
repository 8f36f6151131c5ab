#pragma once

#include "plan/plan.hpp"
#include "run/run_options.hpp"
#include "schedule/machine.hpp"

namespace bench::detail {

/// Measures a plan, writes its outputs and returns the exit status. A signal that interrupts it
/// ends the process once the results so far are saved. Throws `usage_error` only before measuring.
int run_plan(const plan& selected, const run_options& options, machine& m);

}  // namespace bench::detail
