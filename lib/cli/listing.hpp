#pragma once

#include "plan/plan.hpp"
#include "plan/registry.hpp"

#include <string>

namespace bench::detail {

/// What `--list` prints: each benchmark with its axes or, when a filter or a shard has taken some
/// of their combinations away, with its cases.
std::string render_listing(const plan& selected, const registry& registered, bool by_case);

/// What `--list --json -` prints, with one case on each line.
std::string render_json_listing(const plan& selected);

}  // namespace bench::detail
