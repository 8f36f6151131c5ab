#pragma once

#include "model/document.hpp"

#include <functional>
#include <istream>
#include <string>
#include <vector>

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
named_document read_input(const std::string& name, std::istream& text);
/// The same for a file, which may be compressed with gzip.
named_document load_input(const std::string& path);

/// Loads files one at a time, each only once. A folder stands for every *.json and *.json.gz below
/// it, in the order of their names. JSON of another kind in a folder is passed over, and the paths
/// of such files are returned.
std::vector<std::string> each_input(const std::vector<std::string>& paths,
                                    const std::function<void(named_document)>& take);

}  // namespace bench::detail
