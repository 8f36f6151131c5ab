#pragma once

#include "benchctl/input/input.hpp"

#include <string>
#include <vector>

namespace bench::detail {

struct merged_document {
  document content;
  std::vector<std::string> gaps;      ///< why the content is incomplete, if it is
  std::vector<std::string> warnings;  ///< how the files' circumstances differ
};

/// Joins shards, files that were merged before, or any runs with no result in common. Throws
/// `usage_error` on a conflict.
merged_document merge(std::vector<named_document> files);

}  // namespace bench::detail
