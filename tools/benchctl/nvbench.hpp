#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"
#include "render/nvbench_json.hpp"
#include "render/nvbench_summaries.hpp"

#include <string>

namespace bench::detail {

bool is_nvbench(const json_node& root);
/// Throws `usage_error`.
document read_nvbench(const json_node& root);
inline std::string render_nvbench(const document& doc) { return render_nvbench_results(doc); }

}  // namespace bench::detail
