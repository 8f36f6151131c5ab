#pragma once

#include "cuda/runtime/cuda.hpp"

#include <bench/sampling.hpp>

#include <optional>

namespace bench::detail {

/// Events around some work. For work on their own stream, they read the same whatever their reach.
class stopwatch {
 public:
  /// Whether the driver can hold and join a whole context, which it has since CUDA 12.5.
  static bool can_reach_all();
  /// For tests, on a driver that can.
  static void pretend_old_driver();

  void start(cudaStream_t stream, bool hold_all);
  void stop(bool join_all);

  struct reading {
    nanoseconds own;      ///< until the stream's own work had ended
    nanoseconds beyond;   ///< from then until all work had, if the streams were joined
    nanoseconds joining;  ///< how long the host took to queue that join
  };
  /// Waits for the stream.
  reading read();

 private:
  context_identity context_;
  owned_event start_ = make_event();
  owned_event own_end_ = make_event();
  owned_event all_work_ = make_event(cudaEventDisableTiming);
  owned_event end_ = make_event();
  cudaStream_t stream_ = nullptr;
  std::optional<nanoseconds> joining_;
};

}  // namespace bench::detail
