#pragma once

#include "cli/options.hpp"
#include "plan/plan.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"

namespace bench::detail {

/// The plan that a command line asks of a validated registry. Starts no CUDA. Throws `usage_error`,
/// also when nothing is selected.
plan select(const options& o, const registry& registered, machine& m);

}  // namespace bench::detail
