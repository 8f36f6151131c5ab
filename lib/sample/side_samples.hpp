#pragma once

#include "observe/case_workload.hpp"

#include <optional>

// Samples that are taken beside a result's own, to find out how to take those or what they hold.

namespace bench::detail {

/// One body, as a backend times it.
struct timed_body {
  const context& ctx;
  case_workload& work;
  sampler& events;
  sample_plan plan;
  bool flushed;
};

/// Whether a call costs less in a batch of `calls` than by itself, and by enough to matter. With
/// dependent launch it does, because it starts before the call before it has ended. `alone` is the
/// time of one call that has been timed already.
bool calls_overlap(const timed_body& body, nanoseconds alone, std::size_t calls);

/// How much longer a call reads by calibrated events than by the GPU's timestamps. That is the time
/// taken to send a kernel's arguments, or to record events of the body's own. None if the two
/// cannot be told apart, or if the calls cannot be traced within a share of the time-out.
std::optional<timer_overhead> find_hand_over(const timed_body& body);

/// How long the GPU works in one call of a body whose time, `whole`, includes the host's. None if
/// the calls cannot be traced.
std::optional<interval> measure_busy_time(const timed_body& body, const timing& whole);

/// How long the host takes to queue one call. The samples cannot show that, since holding every
/// stream can make a copy ten times as slow to queue. No sampler may be open, and the tracer must
/// not be listening.
nanoseconds measure_host_time(const context& ctx, case_workload& work, const result& timed);

}  // namespace bench::detail
