#pragma once

#include "schedule/subject.hpp"

namespace bench::detail {

/// Makes the body's first call, runs its check, and fills in its profile. Throws for a body that no
/// backend could time.
void rehearse(const context& where, subject& work);

/// A time-out that leaves room for queueing which usually takes `host_time`.
seconds gate_timeout_for(seconds host_time);

}  // namespace bench::detail
