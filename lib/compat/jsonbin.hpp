#pragma once

#include "model/document.hpp"

#include <filesystem>
#include <string>

namespace bench::detail {

/// The output of `--jsonbin`: nvbench's JSON, and beside it folders with the samples.
class jsonbin {
 public:
  /// Throws `usage_error` if `write` is bound to fail, and changes nothing.
  explicit jsonbin(const std::string& path);

  /// The document is written last, so it never names a file that is missing.
  void write(const document& doc) const;

 private:
  std::filesystem::path path_;  ///< absolute
};

/// Whether nvbench's scripts should take a run's results, and pass over the cases without a time.
/// They discard everything from a program that exits with an error, and their sweeps hold cases
/// that are skipped or that are too large for the device.
bool usable_by_scripts(const document& doc);

}  // namespace bench::detail
