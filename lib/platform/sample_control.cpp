#include "platform/sample_control.hpp"

#include "platform/thresholds.hpp"

namespace bench::detail {

std::optional<sample_control::plain_sample> sample_control::take(
    cudaStream_t stream, std::size_t padding, const sample_plan& plan,
    const std::function<nanoseconds()>& sample) {
  for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
    shift_launch_phase(stream, padding);
    begin_sample(plan);
    const nanoseconds time = sample();
    if (const sample_conditions seen = end_sample(); !seen.gate_expired) return {{time, seen}};
  }
  return std::nullopt;
}

}  // namespace bench::detail
