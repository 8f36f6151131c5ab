#pragma once

#include "observe/method.hpp"

namespace bench::detail {

/// Chooses how many calls go into one sample. The size is always a power of two.
class batch_tuner {
 public:
  batch_tuner(const method& sampling, const body_profile& body, seconds budget);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The time of a call, as it was when the size was last chosen.
  [[nodiscard]] nanoseconds call_time() const { return call_time_; }
  [[nodiscard]] bool covers_rotation() const { return size_ >= rotation_; }

  /// Sizes the batch by a pilot sample. Returns false if the new size needs a pilot of its own.
  bool take_pilot(nanoseconds call);
  /// Doubles the batch if a later sample shows that the pilots were much too slow.
  void reconsider(nanoseconds call);
  /// Halves the batch, which then never grows again. The launch queue holds fewer launches when
  /// their arguments are large.
  void shrink();

 private:
  [[nodiscard]] std::size_t size_for(nanoseconds call) const;
  [[nodiscard]] bool fits_budget(std::size_t calls, nanoseconds call) const;

  bool host_timed_;
  seconds host_time_;
  seconds budget_;
  std::size_t rotation_;
  std::size_t smallest_ = 1;
  std::size_t largest_;
  std::size_t size_ = 1;
  nanoseconds call_time_{};
  std::size_t suited_ = 0;       ///< samples that have suited the batch
  nanoseconds habitual_time_{};  ///< zero until several have
};

}  // namespace bench::detail
