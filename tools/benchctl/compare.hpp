#pragma once

#include "benchctl/input.hpp"
#include "benchctl/noise.hpp"

#include <bench/result.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

enum class verdict {
  faster,
  slower,
  same,
  unclear,
  lost,     ///< it had a time, and now has none or is absent
  added,    ///< it has a time, and had none or was absent
  untimed,  ///< neither side has a time
};

std::string_view name_of(verdict v);

struct compare_options {
  /// The smallest change that is called faster or slower.
  double threshold_percent = default_threshold_percent;
  /// Results that the second file does not hold at all are no regression.
  bool allow_subset = false;
};

/// One result on either side. The pointers lead into the compared documents, and one may be null.
struct compared_pair {
  const result* before = nullptr;
  const result* after = nullptr;
  /// After over before, so above 1 is slower. The interval allows for the number of pairs.
  std::optional<interval> ratio;
  detail::verdict verdict = verdict::untimed;
};

struct comparison {
  std::vector<compared_pair> pairs;  ///< in the second file's order, then those it does not hold
  std::vector<warning> warnings;     ///< how the two runs' circumstances differ
  bool matched = false;              ///< at least one result is in both files
  bool regressed = false;
};

/// What makes results of different runs the same one: benchmark, axes in any order, backend and
/// device model.
std::string match_key(const result& r, const document& doc);

comparison compare(const named_document& before, const named_document& after,
                   const compare_options& options = {});

}  // namespace bench::detail
