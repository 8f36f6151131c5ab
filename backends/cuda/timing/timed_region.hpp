#pragma once

#include "cuda/timing/device_timing.hpp"

#include <bench/backend.hpp>

#include <exception>
#include <memory>

namespace bench::detail {

/// One region behind the gate and between events, which reach as far as the present sample's plan
/// says. If the body throws, the destructor opens the gate.
///
/// A call that would overfill the launch queue is split into parts. When one is long enough, a new
/// gate is shut behind it and its own is opened, so it runs while the host queues the next.
class timed_region : public timer {
 public:
  /// `flushed`, if there is one, has L2 flushed first.
  timed_region(device_timing& timing, cudaStream_t stream, workload* flushed = nullptr)
      : timing_{timing}, stream_{stream}, flushed_{flushed} {}
  timed_region(const timed_region&) = delete;
  timed_region& operator=(const timed_region&) = delete;
  ~timed_region() { stop_splitting(); }

  void start() override { start(seconds{}); }
  void stop() override { stop(seconds{}); }
  /// These two also keep the gate shut for `linger`, to see whether anything else is queued.
  void start(seconds linger);
  void stop(seconds linger);

  /// Waits for the stream. Work on the others is in the time if they were joined.
  nanoseconds elapsed();
  /// Whether that time was too short to hold any work.
  [[nodiscard]] bool is_empty(nanoseconds time) const;
  /// Whether anything was queued while it lingered.
  bool saw_more_work();
  /// Whether the body took samples of its own, which have used the same gate and events.
  [[nodiscard]] bool displaced() const { return timing_.gate_.latest() != ticket_; }

  template <class Queue>
  nanoseconds time(Queue queue) {
    start();
    queue();
    stop();
    return elapsed();
  }

 protected:
  /// For a region that is timed by other means. It has no events, unless one must hold the others.
  void start_untimed();
  void open_gate();

 private:
  void shut_gate();
  void start_part();
  void start_splitting();
  void split();
  void stop_splitting() noexcept;
  void linger_for(seconds time);
  [[nodiscard]] nanoseconds lateness(const stopwatch::reading& read) const;

  device_timing& timing_;
  cudaStream_t stream_;
  workload* flushed_;
  reach streams_ = reach::own_stream;
  gate::ticket ticket_ = 0;
  std::unique_ptr<stream_gate> gate_;
  std::size_t parts_ = 0;
  bool splitting_ = false;
  std::exception_ptr failed_split_;
  bool lingered_ = false;
};

}  // namespace bench::detail
