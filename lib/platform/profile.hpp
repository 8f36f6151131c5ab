#pragma once

#include <bench/result.hpp>
#include <bench/timer.hpp>

#include <optional>
#include <string>

namespace bench::detail {

/// Work that a timer on the stream would miss.
struct stray_work {
  enum class kind {
    starts_early,     ///< it runs while the gate is still shut
    ends_late,        ///< it is still running when the timer stops
    stream_is_empty,  ///< nothing ran between the events, and there is no trace to say more
  };
  kind how;
  std::string what;  ///< "the kernel k", where tracing can name it
};

/// Why a body cannot be queued behind the gate.
enum class gate_obstacle { host_sync, queue_full, slow_host };

/// What is known of a body before it is sampled. The rehearsal fills it in.
struct body_profile {
  bool isolated = false;     ///< it, or another variant, has a reset or a manual region
  std::size_t rotation = 1;  ///< calls before its inputs repeat
  bool declares_waits = false;
  std::optional<std::string> serialised_by;

  /// Until this is set, what follows is only assumed.
  bool rehearsed = false;
  bool called = false;  ///< a race has made its first call, without rehearsing it
  nanoseconds
      unwatched_first_call{};  ///< the GPU time of a first call that was not traced, at least
  seconds host_time{};         ///< to queue one call
  std::optional<std::size_t> operations;
  nanoseconds busy_time{};  ///< while any of them ran
  std::optional<gate_obstacle> obstacle;
  std::optional<std::string>
      blocking_call;  ///< the CUDA call that waits, where tracing can name it

  std::optional<cudaStream_t> other_stream;  ///< the one it uses in place of the one it is given
  bool on_default_stream = false;
  std::optional<stray_work> stray;
  bool hidden_work = false;
  bool launches_graph = false;
  bool overlaps_previous = false;  ///< its first kernel may start before the call before has ended
  bool slow_hand_over = false;     ///< large arguments, or events of its own, add to its time
  bool host_copy_at_end =
      false;  ///< it is short, and starts or ends with a copy to or from the host
  /// What the same kernels took in the first call, if later calls take far less.
  std::optional<nanoseconds> first_call_only;

  std::optional<int> oldest_architecture;
  std::optional<memory_use> memory;
};

}  // namespace bench::detail
