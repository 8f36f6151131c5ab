#pragma once

#include "plan/plan.hpp"

#include <string>
#include <vector>

namespace bench::detail {

/// The plan of those cases that `--filter` keeps. Text that is no regular expression, or that
/// matches nothing as one, is taken literally: as part of a case's name, or as a result's id.
/// Throws `usage_error` if that keeps nothing either.
plan filtered_plan(const std::vector<plan_entry>& entries, const std::string& text,
                   shard_info shard);

}  // namespace bench::detail
