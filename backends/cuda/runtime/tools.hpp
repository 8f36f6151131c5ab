#pragma once

#include <link.h>

#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

namespace bench::detail {

/// An NVIDIA tool that this process was started under.
struct attached_tool {
  std::string name;
  bool serialises;  ///< it runs each kernel to its end inside the launch
};

inline std::optional<attached_tool> find_attached_tool() {
  if (std::getenv("NV_SANITIZER_INJECTION_PORT_BASE")) return {{"compute-sanitizer", true}};
  if (std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR")) return {{"Nsight Compute", true}};
  if (std::getenv("NSYS_PROFILING_SESSION_ID")) return {{"Nsight Systems", false}};
  if (std::getenv("CUDA_INJECTION64_PATH")) return {{"the tool in CUDA_INJECTION64_PATH", false}};
  return std::nullopt;
}

/// Names the library that NVTX reports to. Each module reads it once, in its first NVTX call.
inline constexpr const char* nvtx_path_variable = "NVTX_INJECTION64_PATH";

/// Whether JAX's GPU runtime, XLA, is in the process. It follows every call with a host
/// function on another stream.
inline bool xla_is_loaded() {
  const auto is_xla = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
    return std::strstr(library->dlpi_name, "xla_cuda") ? 1 : 0;
  };
  return dl_iterate_phdr(is_xla, nullptr) != 0;
}

}  // namespace bench::detail
