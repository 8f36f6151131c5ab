#pragma once

#include "cuda/tracing/classify.hpp"

namespace bench::detail {

struct watched_call {
  call_record record;
  std::optional<int> oldest_architecture;  ///< that a kernel was compiled for: 90 is sm_90
};

/// Makes `calls` calls between the gate and a marker kernel, with events around them and with CUPTI
/// watching if it can. The events serve when the trace is missing or turns out to be incomplete.
watched_call watch(device& gpu, workload& work, gate_timeout timeout, std::size_t calls);

}  // namespace bench::detail
