#pragma once

#include "platform/sample_control.hpp"

#include <bench/result.hpp>

#include <vector>

namespace bench::detail {

/// Decides whether each sample can be trusted, and what must change when too many cannot.
class sample_guard {
 public:
  enum class action {
    keep,
    drop,
    // The rest drop the sample too.
    shrink_batch,
    give_up_gate,
    watch_again,
  };

  /// A sample is `suspect` if it left work running where it should not, or if it held none.
  action judge(const sample_conditions& seen, bool suspect, seconds gate_timeout);

  [[nodiscard]] std::size_t attempts() const { return attempts_; }
  [[nodiscard]] std::size_t suspects() const { return suspects_; }

  /// Puts the time-outs so far down to a batch that was too long for a queue, which is no fault
  /// of the body. If the body does wait, the smaller batches will show it too.
  void blame_batch_size() { expiry_unexplained_ = false; }

  void add_warnings(std::vector<warning>& to) const;

 private:
  action on_gate_expired(seconds gate_timeout);

  bool gave_up_gate_ = false;
  std::size_t attempts_ = 0;
  std::size_t suspects_ = 0;
  std::size_t expired_ = 0;
  bool last_expired_ = false;
  bool expiry_unexplained_ = false;
  seconds lost_to_gate_{};
};

}  // namespace bench::detail
