#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"
#include "render/nvbench_json.hpp"
#include "render/nvbench_summaries.hpp"

#include <string>

namespace bench::detail {

/// Nothing if the JSON is not nvbench's. Throws `usage_error` if it is, but cannot be read.
std::optional<document> read_nvbench(const json_node& root);
inline std::string render_nvbench(const document& doc) { return render_nvbench_results(doc); }

}  // namespace bench::detail
