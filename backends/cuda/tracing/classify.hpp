#pragma once

#include "cuda/tracing/logged_call.hpp"
#include "platform/observer.hpp"

namespace bench::detail {

/// Gives the observation its trace: whether the call waited for the GPU, and whether a timer on one
/// stream would miss any of its work.
void classify(const logged_call& log, observation& seen);

}  // namespace bench::detail
