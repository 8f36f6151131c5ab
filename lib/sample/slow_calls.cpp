#include "sample/slow_calls.hpp"

#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {

using namespace thresholds;

slow_calls::slow_calls(const series& kept) : samples_{kept.size()} {
  const double usual = trimmed_mean(kept.ns);
  double shift = 0;
  for (const double ns : kept.ns) shift += ns - usual;
  const double factor = kept.batched ? slow_batch_factor : slow_call_factor;
  // If most samples hold a slow call, as batches may, it is the quick ones that are left out.
  const auto left_out = [&](double ns) {
    const auto [quicker, slower] = shift > 0 ? std::pair{usual, ns} : std::pair{ns, usual};
    return slower > factor * (quicker + kept.resolution_ns);
  };
  double their_shift = 0;
  for (std::size_t i = 0; i < samples_; ++i) {
    if (!left_out(kept.ns[i])) continue;
    their_shift += kept.ns[i] - usual;
    positions_.push_back(i);
  }
  // Quick calls may make up for slow ones, and then the estimate is the mean after all.
  const double error =
      std::min(std::abs(shift), std::abs(their_shift)) / static_cast<double>(samples_);
  if (error < slow_call_share * (usual + kept.resolution_ns)) positions_.clear();
}

bool slow_calls::recur() const { return positions_.size() >= repeatedly; }

bool slow_calls::need_more_samples() const {
  return !positions_.empty() && positions_.size() <= launch_phases::block &&
         samples_ - positions_.back() <= longest_period;
}

void slow_calls::keep_whole_periods(series& kept) const {
  kept.keep_if([&](std::size_t i) { return i > positions_.front() && i <= positions_.back(); });
}

}  // namespace bench::detail
