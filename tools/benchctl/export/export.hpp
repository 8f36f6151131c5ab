#pragma once

#include "render/nvbench_json.hpp"

#include <string>

namespace bench::detail {

/// Google Benchmark's JSON. It leaves out results without a time, which would be charted as zero.
std::string render_gbench(const document& doc);
/// The Bencher Metric Format, which leaves them out too.
std::string render_bencher(const document& doc);
inline std::string render_nvbench(const document& doc) { return render_nvbench_results(doc); }

}  // namespace bench::detail
