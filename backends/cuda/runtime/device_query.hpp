#pragma once

#include "cuda/runtime/cuda.hpp"
#include "model/document.hpp"

#include <string>

namespace bench::detail {

/// Needs the driver, but no context.
device_info query_device(int id);
software_versions query_versions();

/// Why there is no GPU, given what starting the driver returned.
std::string no_gpu_message(cudaError_t status);

}  // namespace bench::detail
