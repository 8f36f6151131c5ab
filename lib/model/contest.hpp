#pragma once

#include <bench/result.hpp>

#include <string>
#include <vector>

namespace bench::detail {

/// Where a result stands in a search over some tuning axes. Its contest is among the results that
/// have the same benchmark, other axes, backend and device.
struct contest_entry {
  std::vector<axis_value> choice;  ///< its tuning axes; without any, it is in no contest
  std::vector<axis_value> others;
  std::string key;  ///< equal for the results of one contest
};

/// A variant's name counts as the axis "variant", which may be among the tuning axes.
contest_entry contest_entry_of(const result& r, const std::vector<std::string>& tuning);

inline bool has_outcome(const result& r, race_outcome outcome) {
  return r.race && r.race->outcome == outcome;
}

}  // namespace bench::detail
