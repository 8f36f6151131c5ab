#pragma once

#include "platform/observer.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

namespace bench::detail {

/// One step of a measurement, which rank 0 takes and tells the others to take.
struct order {
  enum class step {
    call,  ///< `calls` untimed ones
    check,
    check_without_call,  ///< after the reset
    observe,             ///< with the probe
    open,                ///< a sampler of the backend that comes with the order
    sample,              ///< of `calls` calls, by the probe's plan
  };

  step what = step::call;
  std::size_t calls = 0;
  probe asked;
  std::size_t variant = 0;

  // What rank 0 has learnt of the body:
  bool called = false;
  bool on_other_stream = false;
  std::size_t graph_launches = 0;
};

/// What came of a step on one rank.
struct report {
  nanoseconds time{};  ///< of a sample
  seconds host_time{};
  bool passed = false;
  bool gate_expired = false;
  bool work_left = false;
  bool capture_failed = false;
  bool empty = false;
  std::size_t collectives = 0;  ///< see `transport`
};

inline report report_of(const observation& seen) {
  return {{},        seen.host_time, {}, seen.gate_expired, seen.work_left, seen.capture_failed,
          seen.empty};
}

/// A sample's time is that of its slowest rank.
inline nanoseconds slowest(const std::vector<report>& samples) {
  nanoseconds longest = samples.front().time;
  for (const report& theirs : samples) longest = std::max(longest, theirs.time);
  return longest;
}

}  // namespace bench::detail
