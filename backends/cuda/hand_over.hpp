#pragma once

#include "platform/device.hpp"

namespace bench::detail {

/// How much longer a call reads by calibrated events than by CUPTI's timestamps. That is the time
/// taken to send a kernel's arguments, or to record events of the body's own. None if the two
/// cannot be told apart, or if the calls could not be traced or gated within a share of the
/// time-out.
std::optional<timer_overhead> measure_hand_over(device& gpu, workload& work,
                                                const backend_traits& traits, gate_timeout timeout);

}  // namespace bench::detail
