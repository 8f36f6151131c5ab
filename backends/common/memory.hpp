#pragma once

#include "schedule/device.hpp"

#include <memory>

namespace bench::detail {

/// `stream`, and a cache of device memory for each stream that asks for one.
std::unique_ptr<case_resources> make_case_resources(cudaStream_t stream);

}  // namespace bench::detail
