#pragma once

#include "schedule/device.hpp"

namespace bench::detail {

/// How much longer a call reads by calibrated events than by CUPTI's timestamps. That is the time
/// taken to send a kernel's arguments. None if the
/// calls could not be traced or gated, or would take too much of the time-out.
std::optional<timer_overhead> measure_hand_over(device& gpu, workload& work, gate_timeout timeout);

}  // namespace bench::detail
