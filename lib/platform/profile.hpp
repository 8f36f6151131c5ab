#pragma once

#include "platform/sample_control.hpp"

#include <bench/result.hpp>

#include <optional>
#include <string>

namespace bench::detail {

/// Work that a timer on one stream would miss.
struct stray_work {
  std::string what;           ///< "the kernel k", where tracing can name it
  bool starts_early = false;  ///< It does not wait for that stream.
  bool ends_late = false;     ///< That stream does not wait for it.
};

/// What only a log of a body's CUDA calls shows.
struct traced_call {
  std::size_t operations = 0;  ///< kernels, copies, memsets and launches of graphs
  std::size_t graph_launches = 0;
  std::optional<std::string> blocking_call;  ///< the CUDA call that waited for the GPU
  /// If that call waited because it could queue no more: how much had been queued before it.
  std::optional<std::size_t> queue_full_at;
  seconds time_waiting{};  ///< in calls that synchronise

  bool several_streams = false;  ///< Some work is on another stream than the timer's.
  std::optional<stray_work> stray;
  /// A lasting stream on which the call ends, if none of its work is on the timer's.
  std::optional<cudaStream_t> other_stream;
  bool other_is_default = false;
  std::uint64_t host_copy_bytes = 0;  ///< that it copies to or from the host

  bool hidden_work = false;        ///< It has work that the GPU's timestamps leave out.
  bool overlaps_previous = false;  ///< Its first kernel may start before the one before has ended.
  bool slow_hand_over = false;     ///< Large arguments, or events of its own, add to its time.
  bool host_copy_at_end = false;   ///< It starts or ends with a copy to or from the host.
  std::optional<int> oldest_architecture;  ///< that a kernel was compiled for: 90 is sm_90

  /// Whether it was traced, and none of its operations are out of sight inside a graph.
  [[nodiscard]] bool shows_every_operation() const {
    return operations != 0 && graph_launches == 0;
  }
};

/// Why a body cannot be queued behind the gate.
enum class gate_obstacle { host_sync, queue_full, slow_host };

/// Where a body's work runs, and what a timer can do about that.
struct stream_use {
  reach streams = reach::own_stream;  ///< the most that gives a right time
  std::optional<stray_work> stray;
  bool other_threads = false;  ///< They queue work that is not the body's.
};

/// What is known of a body before it is sampled. The rehearsal fills it in.
struct body_profile : stream_use {
  bool isolated = false;     ///< it, or another variant, has a reset or a manual region
  std::size_t rotation = 1;  ///< calls before its inputs repeat
  bool declares_waits = false;
  bool to_be_captured = false;  ///< by one of the case's backends
  std::optional<std::string> serialised_by;
  bool tracer_in_use = false;  ///< It or another variant is gated in parts, which takes the tracer.
  bool rival_is_ungated = false;  ///< under the present backend, and so this one must be too

  /// What a variant's check said before any variant had been called.
  enum class early_verdict { not_asked, failed, passed };
  early_verdict before_any_call = early_verdict::not_asked;

  /// Until this is set, what follows is only assumed.
  bool rehearsed = false;
  bool watched = false;      ///< The device has been watched for work that other threads queue.
  bool called = false;       ///< a race has made its first call, without rehearsing it
  nanoseconds first_call{};  ///< the GPU's time for the first call, at least
  seconds gpu_time{};        ///< of one call, roughly
  seconds host_time{};       ///< to queue one call
  std::optional<gate_obstacle> obstacle;
  std::optional<cudaStream_t> other_stream;  ///< the one it uses in place of the one it is given
  bool on_default_stream = false;            ///< That one cannot be captured.
  std::size_t runtime = 0;                   ///< see `framework_link::runtime`
  /// A body that was not traced has none of this. Hand-overs too small to matter are left out.
  traced_call trace;

  bool first_call_only = false;  ///< Later calls took far less time than the first.
  std::optional<memory_use> memory;
};

}  // namespace bench::detail
