#pragma once

#include <optional>
#include <string>

namespace bench::detail {

/// An NVIDIA tool that this process was started under.
struct attached_tool {
  std::string name;
  bool serialises;  ///< it runs each kernel to its end inside the launch
};

std::optional<attached_tool> find_attached_tool();

/// Names the library that NVTX reports to. Each module reads it once, in its first NVTX call.
inline constexpr const char* nvtx_path_variable = "NVTX_INJECTION64_PATH";

/// Whether JAX's GPU runtime, XLA, is in the process. It follows every call with a host
/// function on another stream.
bool xla_is_loaded();

}  // namespace bench::detail
