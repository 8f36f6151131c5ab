#pragma once

#include "platform/device.hpp"

namespace bench::detail {

/// Traces one call, asks the driver about its kernels, and counts further calls if it may.
call_evidence inspect_call(device& gpu, workload& work, gate_timeout timeout, bool flushed);

}  // namespace bench::detail
