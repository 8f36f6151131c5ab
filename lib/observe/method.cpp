#include "observe/method.hpp"

#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

std::optional<reason> find_refusal(const body_profile& body, const backend_traits& backend) {
  if (backend.captured && body.obstacle == gate_obstacle::host_sync) return reason::host_sync;
  if (body.stray && (backend.captured || !backend.every_stream)) return reason::stray_work;
  if (backend.captured && body.on_default_stream) return reason::default_stream;
  return std::nullopt;
}

reason reason_for(gate_obstacle obstacle) {
  if (obstacle == gate_obstacle::host_sync) return reason::host_sync;
  return obstacle == gate_obstacle::queue_full ? reason::queue_full : reason::slow_host;
}

}  // namespace

method choose_method(const body_profile& body, const backend_traits& backend) {
  method m;
  m.host_timed = backend.host_timed;
  m.batched = backend.batched && !body.isolated;
  m.replayed = backend.captured && !body.launches_graph;
  if (body.serialised_by) m.caveats.push_back(reason::serialised);
  if (backend.host_timed) return m;

  m.refusal = find_refusal(body, backend);
  // A replay is a single launch, however slow or long the body's queueing is.
  const bool obstructed = body.obstacle && !m.replayed;
  const bool expected = body.declares_waits && body.obstacle == gate_obstacle::host_sync;
  if (obstructed && !expected) m.caveats.push_back(reason_for(*body.obstacle));
  if (body.stray && body.stray->how == stray_work::kind::starts_early) {
    m.caveats.push_back(reason::stray_work);
  }
  m.gated = !obstructed && m.caveats.empty();
  m.check_drained = !body.serialised_by && !backend.every_stream;

  // The first call of a batch has no call to overlap, and a difference of two batches cancels that.
  m.differenced = m.gated && m.batched && body.overlaps_previous;
  m.own_overhead =
      m.gated && !m.batched && !backend.captured && body.slow_hand_over && !body.hidden_work;

  if (backend.batched && body.isolated && body.overlaps_previous) {
    m.caveats.push_back(reason::no_overlap);
  }
  // This hand-over wanders too much to be subtracted. A batch divides it among its calls.
  if (m.gated && !m.batched && !backend.every_stream && body.host_copy_at_end)
    m.caveats.push_back(reason::copy_hand_over);
  if (body.hidden_work && backend.every_stream) m.caveats.push_back(reason::hidden_work);
  return m;
}

seconds gate_timeout_for(seconds host_time) {
  return std::min(thresholds::shortest_gate + 2 * host_time, thresholds::longest_gate);
}

}  // namespace bench::detail
