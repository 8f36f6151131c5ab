#pragma once

#include "platform/device.hpp"

#include <vector>

namespace bench::detail {

/// Decides whether each sample can be trusted, and what must change when too many cannot.
class sample_guard {
 public:
  enum class verdict {
    keep,
    drop,
    // The rest drop the sample too.
    shrink_batch,
    give_up_gate,
    look_for_stray_work,
  };

  explicit sample_guard(bool check_drained) : check_drained_{check_drained} {}

  /// `empty` says that nothing ran between the timer's events.
  verdict judge(const sample_conditions& seen, bool empty, seconds gate_timeout);

  /// How many samples to watch in order to find the stray work, if it is real.
  [[nodiscard]] std::size_t samples_to_watch() const;
  [[nodiscard]] bool strays_habitually() const;
  /// Takes in what watching found. A device that only seemed busy is not checked again.
  void settle_stray_work(bool found);

  /// Puts the time-outs so far down to a batch that was too long for a queue, which is no fault
  /// of the body. If the body does wait, the smaller batches will show it too.
  void blame_batch_size() { expiry_unexplained_ = false; }

  void add_warnings(std::vector<warning>& to) const;

 private:
  verdict on_gate_expired(seconds gate_timeout);
  verdict on_work_left();

  bool check_drained_;
  bool stray_work_found_ = false;
  bool gave_up_gate_ = false;
  std::size_t attempts_ = 0;
  std::size_t undrained_ = 0;
  std::size_t expired_ = 0;
  bool last_expired_ = false;
  bool expiry_unexplained_ = false;
  seconds lost_to_gate_{};
};

}  // namespace bench::detail
