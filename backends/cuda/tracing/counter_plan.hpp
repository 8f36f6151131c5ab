#pragma once

#include <bench/result.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace bench::detail {

/// Collects the named metrics in one profiler session, into the map. If the GPU lacks one of them,
/// it collects nothing and returns that name.
using counter_session =
    std::function<const char*(const std::vector<const char*>&, std::map<std::string, double>&)>;

/// Splits the counters that were asked for into sessions, and adds their values to the result in
/// the order asked. A name that the GPU lacks becomes a warning, unless it came from the default
/// set.
void collect_counters(const std::vector<std::string>& asked, result& finished,
                      const counter_session& session);

}  // namespace bench::detail
