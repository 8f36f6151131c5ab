#pragma once

#include "cuda/runtime/cuda.hpp"

#include <optional>

// A launch takes either a CUfunction or a CUkernel in the same argument, and so do these.

namespace bench::detail {

/// The virtual architecture that a kernel was compiled for: 90 is compute_90.
std::optional<int> architecture_of(CUfunction launched);

/// The size of a kernel's arguments, or zero with CUDA older than 12.4.
std::size_t argument_bytes(CUfunction launched);

/// The local memory of each of a kernel's threads.
std::size_t local_bytes(CUfunction launched);

/// Whether any kernel node of the graph launches kernels from the device.
bool launches_from_device(cudaGraph_t graph);

}  // namespace bench::detail
