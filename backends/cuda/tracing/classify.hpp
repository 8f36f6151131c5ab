#pragma once

#include "cuda/tracing/trace.hpp"
#include "platform/device.hpp"

#include <string_view>

namespace bench::detail {

/// Everything that was recorded of one call of a body, before any of it is interpreted.
struct call_record {
  bool gated = false;
  bool gate_expired = false;
  bool work_left = false;  ///< the device was still busy when the stream had drained
  seconds host_time{};
  nanoseconds event_time{};
  nanoseconds empty_time{};  ///< an event time below this held no work; zero if that is unknown
  /// None without CUPTI. The last two of the library's own operations are the gate, and a marker
  /// kernel that was queued after the call.
  std::optional<trace> traced;
};

/// Finds out whether the call waited for the GPU, and whether a timer on the stream would miss any
/// of its work. docs/architecture.md has the rules as a table.
observed_call classify(const call_record& record);

/// Whether the CUDA function of this name puts something in a stream.
bool queues_work(std::string_view function);

inline bool mentions(std::string_view function, std::string_view word) {
  return function.find(word) != std::string_view::npos;
}

}  // namespace bench::detail
