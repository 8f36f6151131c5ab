#include "sample/batch_tuner.hpp"

#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {

using namespace thresholds;

// A graph holds the pointers that it was captured with, so only it must go once round the rotation.
batch_tuner::batch_tuner(const method& sampling, const body_profile& body, seconds budget)
    : host_timed_{sampling.host_timed},
      host_time_{sampling.host_timed ? seconds{} : body.host_time},
      budget_{budget},
      rotation_{sampling.batched && sampling.replayed ? body.rotation : 1},
      largest_{!sampling.batched     ? 1
               : sampling.host_timed ? largest_host_batch
                                     : largest_gpu_batch} {}

std::size_t batch_tuner::size_for(nanoseconds call) const {
  const auto should_double = [&](double calls) {
    const bool too_short = calls * call < batch_target || (calls == 1 && call < long_call);
    // Queueing the doubled batch may take half of the shortest gate.
    return too_short && 2 * calls * host_time_ <= shortest_gate / 2;
  };
  std::size_t calls = size_;
  while (calls < largest_ && should_double(static_cast<double>(calls))) calls *= 2;
  return calls;
}

bool batch_tuner::fits_budget(std::size_t calls, nanoseconds call) const {
  return static_cast<double>(calls) * call <= budget_;
}

bool batch_tuner::take_pilot(nanoseconds call) {
  const std::size_t before = size_;
  call_time_ = call;
  smallest_ = rotation_;
  while (smallest_ > 1 && !fits_budget(2 * smallest_, call)) smallest_ /= 2;
  size_ = std::max(size_for(call), smallest_);
  // A short pilot on the host is mostly the clock's own cost.
  return size_ == before || !host_timed_;
}

void batch_tuner::reconsider(nanoseconds call) {
  // Noise alone can ask for one or two doublings.
  if (size_for(call) <= 4 * size_) {
    if (++suited_ == repeatedly) habitual_time_ = call;
  } else if (fits_budget(2 * size_, habitual_time_)) {  // A body that was slow may be so again.
    call_time_ = call;
    size_ *= 2;
  }
}

void batch_tuner::shrink() { largest_ = size_ = std::max(size_ / 2, smallest_); }

}  // namespace bench::detail
