#pragma once

#include "cuda/tracing/trace.hpp"

#include <bench/backend.hpp>

#include <deque>

namespace bench::detail {

/// Times a few more calls with events and without tracing, which must be stopped. Returns a warning
/// if that shows tracing to have slowed the kernels, or to have missed a part of the work.
std::optional<warning> cross_check(workload& work, const result& finished,
                                   const std::deque<std::vector<operation>>& traced_calls);

}  // namespace bench::detail
