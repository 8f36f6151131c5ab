#pragma once

#include "io/live_file.hpp"
#include "run/ledger.hpp"
#include "run/run_options.hpp"

#include <chrono>
#include <optional>
#include <set>
#include <string>

namespace bench::detail {

/// The files and the table that a run was asked for.
class outputs {
 public:
  /// Throws `usage_error` for a destination that cannot be written, and changes none.
  explicit outputs(const run_options& options);

  /// Saves the JSON file if it is out of date. A failure is reported once, and stops nothing.
  void save(ledger& results);
  /// The same, but at a pace that keeps the cost small and the file less than a second behind.
  void save_when_due(ledger& results);

  /// Writes everything, even if something fails, and returns whether nothing did. Results that
  /// failed for one of the `shared_failures` are left out of the table, which says it once.
  bool finish(document doc, const std::set<std::string>& shared_failures);

 private:
  const run_options* options_;
  std::optional<live_file> json_;
  std::chrono::steady_clock::time_point next_save_;
  bool warned_ = false;
};

}  // namespace bench::detail
