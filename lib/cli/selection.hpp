#pragma once

#include "cli/options.hpp"
#include "plan/plan.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"

#include <string>

namespace bench::detail {

/// The plan that a command line asks of a validated registry. Starts no CUDA. Throws `usage_error`,
/// also when nothing is selected.
plan select(const options& o, const registry& registered, machine& m);

/// What `--list` prints: each benchmark with its axes or, when a filter or a shard has taken some
/// of their combinations away, with its cases.
std::string render_listing(const plan& selected, const registry& registered, bool by_case);

/// What `--list --json -` prints, with one case on each line.
std::string render_json_listing(const plan& selected);

/// nvbench's document to print in place of measuring, if one was asked for. Listing the devices
/// starts CUDA's driver, and throws `error` if there are none.
std::optional<std::string> nvbench_listing(const options& o, const registry& registered,
                                           machine& m);

}  // namespace bench::detail
