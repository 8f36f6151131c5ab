#include "benchctl/nvbench.hpp"
#include "render/nvbench_json.hpp"

namespace bench::detail {

std::string render_nvbench(const document& doc) { return render_nvbench_results(doc); }

}  // namespace bench::detail
