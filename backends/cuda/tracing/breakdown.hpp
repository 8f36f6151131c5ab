#pragma once

#include "cuda/tracing/trace.hpp"

#include <bench/sampling.hpp>

namespace bench::detail {

/// A kernel's name, demangled.
std::string readable_name(const std::string& name);

/// First start to last end.
nanoseconds span(const std::vector<operation>& call);

/// The time for which anything ran. Here and below, operations are in order of their start.
nanoseconds busy_time(const std::vector<operation>& call);

/// For each operation, the place of its total among those of the breakdown.
std::vector<std::size_t> total_of_each(const std::vector<operation>& call);

call_breakdown break_down(const std::vector<operation>& call, bool with_timeline);

}  // namespace bench::detail
