#pragma once

#include "model/document.hpp"

#include <string>
#include <string_view>

namespace bench::detail {

/// The program that measured a file's results. Their methods differ, and so do their times.
enum class harness { libbench, nvbench };

/// A file given to benchctl.
struct named_document {
  std::string name;  ///< the path, as typed
  document content;
  harness source = harness::libbench;
};

/// Reads the text of a libbench or nvbench result file. Throws `usage_error`, with the name and the
/// cause.
named_document parse_input(std::string name, std::string_view text);
named_document load_input(const std::string& path);

}  // namespace bench::detail
