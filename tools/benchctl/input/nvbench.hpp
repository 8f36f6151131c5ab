#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"

namespace bench::detail {

/// Nothing if the JSON is not nvbench's. Throws `usage_error` if it is, but cannot be read.
std::optional<document> read_nvbench(const json_node& root);

}  // namespace bench::detail
