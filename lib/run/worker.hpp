#pragma once

#include "plan/plan.hpp"
#include "platform/machine.hpp"
#include "process/channel.hpp"

namespace bench::detail {

/// The measuring side of a run: does what the supervisor asks until it stops asking.
void serve(channel& supervisor, const plan& selected, machine& m);

/// All the work of a worker process, which should end afterwards.
void serve_supervisor(int socket, const plan& selected, machine& m);

}  // namespace bench::detail
