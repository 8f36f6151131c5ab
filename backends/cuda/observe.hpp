#pragma once

#include "cuda/tracing/call_log.hpp"
#include "cuda/tracing/classify.hpp"

namespace bench::detail {

struct watched_call {
  call_record record;
  launch_facts launches;
};

/// Makes `calls` calls between the gate and a marker kernel, with events around them and with CUPTI
/// watching if it can. The events serve when the trace is missing or turns out to be incomplete.
watched_call watch(device& gpu, workload& work, gate_timeout timeout, std::size_t calls);

/// Classifies the record, and adds what the launches' arguments say.
observed_call interpret(const watched_call& watched, cudaStream_t timed_on);

}  // namespace bench::detail
