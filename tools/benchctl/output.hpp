#pragma once

#include "process/console.hpp"

#include <string>
#include <vector>

// An output of "-" is standard output.

namespace bench::detail {

/// Throws `usage_error` for an output that cannot be written, or that would replace an input.
void check_output(const std::string& path, const std::vector<std::string>& inputs);
/// Whether one output would replace the other. An empty path is no output.
bool is_same_output(const std::string& a, const std::string& b);
void write_output(const std::string& path, const std::string& text);

}  // namespace bench::detail
