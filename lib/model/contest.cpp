#include "model/contest.hpp"

#include "model/identity.hpp"

#include <algorithm>

namespace bench::detail {

contest_entry contest_entry_of(const result& r, const std::vector<std::string>& tuning) {
  contest_entry entry;
  for (const axis_value& axis : r.axes) {
    const bool tuned = std::find(tuning.begin(), tuning.end(), axis.name) != tuning.end();
    (tuned ? entry.choice : entry.others).push_back(axis);
  }
  entry.key = case_name(r.benchmark, entry.others) + '\n' + r.backend + '\n' +
              (r.device ? std::to_string(*r.device) : "");
  return entry;
}

}  // namespace bench::detail
