#pragma once

#include "contest/claim.hpp"
#include "model/document.hpp"

#include <map>
#include <string>
#include <vector>

// Groups results into contests, and ranks each.

namespace bench::detail {

/// The axes to choose among, for each benchmark by name.
using axes_by_benchmark = std::map<std::string, std::vector<std::string>>;

/// The axes that a document's results were raced over, and `named` for every benchmark in it. They
/// are added to those that are `known` already.
axes_by_benchmark tuning_axes_of(const document& doc, const std::vector<std::string>& named = {},
                                 axes_by_benchmark known = {});

/// Where a result stands in a search over some tuning axes. Its contest is among the results that
/// have the same benchmark, other axes, backend and device.
struct contest_entry {
  std::vector<axis_value> choice;  ///< its tuning axes; without any, it is in no contest
  std::vector<axis_value> others;
  std::string key;  ///< equal for the results of one contest
};

/// A variant's name counts as the axis "variant", which may be among the tuning axes.
contest_entry contest_entry_of(const result& r, const std::vector<std::string>& tuning);

struct placing {
  const result* measured;
  std::vector<axis_value> choice;  ///< its tuning axes
  race_outcome outcome = race_outcome::beaten;
};

/// The results that differ only on the tuning axes. It points into their document.
struct contest {
  const result* first = nullptr;    ///< gives the benchmark, the backend and the device
  std::vector<axis_value> problem;  ///< the other axes
  bool raced = false;
  std::vector<placing> ranked;       ///< the best, its ties, then the rest; each part by time
  std::vector<placing> passed_over;  ///< they have a time, but are barred
  std::vector<placing> untimed;

  /// Null if no result may win.
  [[nodiscard]] const placing* winner() const;
  /// How many of `ranked` are the best or tied with it.
  [[nodiscard]] std::size_t leader_count() const;
};

/// In order of first appearance. Results that have no tuning axis are left out.
std::vector<contest> rank_contests(const document& doc, const axes_by_benchmark& tuning);

/// "block=256, unroll=4"
std::string choice_text(const std::vector<axis_value>& choice);

}  // namespace bench::detail
