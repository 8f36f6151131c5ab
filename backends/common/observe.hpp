#pragma once

#include "common/cuda_device.hpp"

namespace bench::detail {

/// One call between the gate and a marker kernel, with CUPTI watching. What starts before the gate
/// opens or ends after the marker starts is work that a timer would miss.
observed_call observe_traced(cuda_device& gpu, workload& work, gate_timeout timeout);

/// One call between events. Without CUPTI, work is known to be stray only if the device is still
/// busy afterwards, or if nothing at all came between the events.
observed_call observe_untraced(cuda_device& gpu, workload& work, gate_timeout timeout);

}  // namespace bench::detail
