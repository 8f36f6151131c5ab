#include "cuda/tracing/classify.hpp"

#include "cuda/tracing/breakdown.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// Copy engines and SMs stamp their records a little differently.
constexpr std::uint64_t stamp_tolerance_ns = 500;
/// Passing from the gate to the body and from the body to the marker takes less than this in all,
/// even across engines and streams.
constexpr nanoseconds longest_idle{30'000};
/// The launch queue holds about a thousand small launches, and no fewer than this of the largest.
constexpr std::size_t could_fill_queue = 100;

/// Whether the call filled at least half of the time up to its end. A body that is merely slow may
/// be inside some brief call when the gate times out.
bool dominates(const api_call& call, seconds whole) { return 2 * (call.end - call.start) > whole; }

/// No list could name every call that waits (frees, pageable copies, a full queue), so a call is
/// also blamed if the gate timed out inside it.
void find_wait_behind_gate(const std::vector<api_call>& calls, observed_call& seen) {
  std::size_t queued = 0;
  std::size_t copies = 0;
  for (const api_call& call : calls) {
    const bool is_copy = mentions(call.name, "Memcpy");
    const bool waited = !call.gate_expired_before && dominates(call, call.end);
    if (mentions(call.name, "Synchronize") ||
        (call.gate_expired_after && (waited || mentions(call.name, "Query")))) {
      seen.blocking_call = call.name;
      // A copy that waits is a pageable one, unless the queue is full of copies.
      seen.queue_full = queues_work(call.name) && (is_copy ? copies : queued) >= could_fill_queue;
      return;
    }
    queued += queues_work(call.name) ? 1 : 0;
    copies += is_copy ? 1 : 0;
  }
}

/// Without the gate, a wait shows only as a slow call that lasts about as long as the work.
void find_long_wait(const std::vector<api_call>& calls, observed_call& seen) {
  for (const api_call& call : calls) {
    if (mentions(call.name, "Launch") || mentions(call.name, "Load")) continue;
    if (call.end - call.start > thresholds::slow_call && dominates(call, seen.gpu_time)) {
      seen.blocking_call = call.name;
    }
  }
}

bool queues_event(const api_call& call) {
  return queues_work(call.name) && mentions(call.name, "Event");
}

/// Where launches are serialised there is no gate, and this is the marker.
const operation& gate_kernel(const trace& traced) {
  return traced.own[traced.own.size() - std::min<std::size_t>(2, traced.own.size())];
}

std::optional<stray_work> find_stray(const trace& traced, bool gate_held) {
  const operation& gate = gate_kernel(traced);
  const operation& marker = traced.own.back();
  for (const operation& op : traced.body) {
    if (gate_held && op.start + stamp_tolerance_ns < gate.end)
      return {{stray_work::kind::starts_early, describe(op)}};
  }
  for (const operation& op : traced.body) {
    if (op.stream != marker.stream && op.end > marker.start + stamp_tolerance_ns) {
      return {{stray_work::kind::ends_late, describe(op)}};
    }
  }
  return std::nullopt;
}

void read_trace(const call_record& record, const trace& traced, observed_call& seen) {
  const auto count = [&](auto is) {
    return static_cast<std::size_t>(std::count_if(traced.body.begin(), traced.body.end(), is));
  };
  const operation& marker = traced.own.back();
  const std::size_t in_graphs = count([](const operation& op) { return op.graph_node != 0; });
  seen.traced = true;
  seen.gpu_time = busy_time(traced.body);
  seen.operations = traced.body.size();
  seen.on_stream = count([&](const operation& op) { return op.stream == marker.stream; });
  seen.only_graphs = in_graphs != 0 && in_graphs == seen.operations;
  for (const operation& op : traced.body) seen.durations.emplace_back(op.name, op.duration_ns());
  seen.host_copy_at_end =
      !traced.body.empty() && (traced.body.front().host_copy || traced.body.back().host_copy);
  // An event that keeps time holds its stream up for over a microsecond, and JAX records one after
  // every call. Events that join the work of several streams are a part of that work, and what one
  // adds cannot be told from the hand-over to a copy engine.
  seen.slow_hand_over = seen.on_stream == seen.operations && !seen.host_copy_at_end &&
                        std::any_of(traced.calls.begin(), traced.calls.end(), queues_event);

  find_wait_behind_gate(traced.calls, seen);
  if (!record.gated && !seen.blocking_call) find_long_wait(traced.calls, seen);

  const bool gate_held = record.gated && !record.gate_expired && !seen.blocking_call;
  seen.stray = find_stray(traced, gate_held);
  // A traced graph is slow to start, so the time around it says nothing.
  const nanoseconds between{static_cast<double>(marker.start - gate_kernel(traced).end)};
  seen.hidden_work = gate_held && in_graphs == 0 && between - span(traced.body) > longest_idle;
}

}  // namespace

bool queues_work(std::string_view function) {
  const auto words = {"Launch", "Memcpy", "Memset", "Async", "EventRecord", "WaitEvent"};
  return std::any_of(words.begin(), words.end(), [&](auto w) { return mentions(function, w); });
}

observed_call classify(const call_record& record) {
  observed_call seen;
  seen.host_time = record.host_time;
  seen.gpu_time = record.event_time;
  seen.gate_expired = record.gate_expired;
  if (record.traced) {
    read_trace(record, *record.traced, seen);
  } else if (record.work_left) {
    seen.stray = {stray_work::kind::ends_late, "work"};
  } else if (record.event_time < record.empty_time) {
    seen.stray = {stray_work::kind::stream_is_empty, {}};
  }
  return seen;
}

}  // namespace bench::detail
