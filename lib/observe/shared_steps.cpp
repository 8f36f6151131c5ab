// The steps of a workload that every rank must take. Whatever else calls a body goes through
// `run_on`, and the other ranks then make as many calls, untimed.

#include "observe/case_workload.hpp"

#include <algorithm>
#include <memory>

namespace bench::detail {

std::vector<report> case_workload::together(order given, const team::step& take,
                                            std::string_view text) {
  given.variant = variant_;
  given.called = profile_.rehearsed || profile_.called;
  given.on_other_stream = profile_.other_stream.has_value();
  given.graph_launches = profile_.trace.graph_launches;
  if (!ranks().gives_orders()) return ranks().together(given, take);
  // A collective that will never end must show as a rank that does not answer.
  const auto to_its_end = [&](report& found) {
    take(found);
    synchronize();
  };
  return ranks().together(given, to_its_end, text);
}

observation case_workload::observe(const probe& asked) {
  observation seen;
  const auto watch = [&](report& found) {
    seen = context_.gpu->observer().observe(*this, asked);
    found = report_of(seen);
  };
  for (const report& theirs : together({order::step::observe, 0, asked}, watch)) {
    seen.host_time = std::max(seen.host_time, theirs.host_time);
    seen.gate_expired |= theirs.gate_expired;
    seen.work_left |= theirs.work_left;
    seen.capture_failed |= theirs.capture_failed;
    seen.empty &= theirs.empty;
  }
  return seen;
}

std::unique_ptr<sampler> case_workload::open(backend& chosen) {
  std::unique_ptr<sampler> opened;
  const auto open = [&](report& /*found*/) {
    opened = chosen.open(*this);
    if (!opened) throw error{"the backend opened no sampler"};
  };
  together({order::step::open}, open, chosen.name());
  return opened;
}

std::vector<report> case_workload::sample(sampler& by, const sample_plan& plan, std::size_t calls) {
  if (!ranks().joined()) return {{by.sample(calls)}};
  return together({order::step::sample, calls, {plan}}, [&](report& found) {
    // Work that is gated starts when the gate opens, and any other when it is queued.
    std::function<void()>& start =
        plan.gate ? context_.gpu->control().before_opening : before_start_;
    const std::shared_ptr<void> at_end{nullptr, [&](void* /*none*/) { start = {}; }};
    start = [this] { ranks().meet(); };
    found.time = by.sample(calls);
  });
}

}  // namespace bench::detail
