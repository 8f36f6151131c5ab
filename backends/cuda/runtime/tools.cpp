#include "cuda/runtime/tools.hpp"

#include <cstdlib>

namespace bench::detail {

std::optional<attached_tool> find_attached_tool() {
  if (std::getenv("NV_SANITIZER_INJECTION_PORT_BASE")) return {{"compute-sanitizer", true}};
  if (std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR")) return {{"Nsight Compute", true}};
  if (std::getenv("NSYS_PROFILING_SESSION_ID")) return {{"Nsight Systems", false}};
  if (std::getenv("CUDA_INJECTION64_PATH")) return {{"the tool in CUDA_INJECTION64_PATH", false}};
  return std::nullopt;
}

}  // namespace bench::detail
