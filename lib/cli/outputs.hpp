#pragma once

#include "io/live_file.hpp"
#include "run/run.hpp"

#include <optional>

namespace bench::detail {

/// The files and the table that a run was asked for.
class outputs final : public result_sink {
 public:
  /// Throws `usage_error` for a destination that cannot be written, and changes none.
  explicit outputs(const run_options& options);

  /// Saves the JSON file. A failure is reported once, and stops nothing.
  void save(const document& doc, std::size_t first_change) override;
  /// Writes everything, even if something fails.
  bool finish(document doc) override;

 private:
  const run_options* options_;
  std::optional<live_file> json_;
  bool warned_ = false;
};

}  // namespace bench::detail
