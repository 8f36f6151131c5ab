#include "stats/stopping.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

/// Ten samples in a row land on one tick of the timer by chance too often to be believed.
constexpr std::size_t min_identical_samples = 32;

}  // namespace

std::optional<stop_reason> stopping::check(const std::vector<double>& samples_ns, seconds elapsed,
                                           const sample_layout& layout) {
  const std::size_t count = samples_ns.size();
  if (count == 0) return std::nullopt;
  if (config_->samples) {
    if (count >= *config_->samples) return stop_reason::samples;
    return std::nullopt;
  }
  if (count < config_->min_samples) return std::nullopt;

  if (config_->stop_when) {
    look(samples_ns, layout, 64);
    const double random = latest_.half_width.value_or(std::numeric_limits<double>::infinity());
    const sampling_progress progress{samples_ns.data(), count, nanoseconds{latest_.value},
                                     nanoseconds{std::hypot(random, systematic_ns_)}, elapsed};
    if (config_->stop_when(progress)) return stop_reason::rule;
    return std::nullopt;
  }
  if (look(samples_ns, layout, 8) && precise()) return stop_reason::precision;
  return std::nullopt;
}

bool stopping::look(const std::vector<double>& samples_ns, const sample_layout& layout,
                    std::size_t parts) {
  const std::size_t count = samples_ns.size();
  if (count > looked_at_ && count < looked_at_ + looked_at_ / parts) return false;
  looked_at_ = count;
  latest_ = locate(samples_ns, layout);
  return true;
}

bool stopping::precise() const {
  if (!latest_.half_width) return false;
  const double random = *latest_.half_width;
  const double total = std::hypot(random, systematic_ns_);
  if (total == 0) return looked_at_ >= min_identical_samples;
  const double target =
      std::max(config_->precision_percent / 100 * latest_.value, config_->precision_floor.count());
  // Once the systematic part is twice the random one, more samples could gain only a tenth.
  return total <= target || random <= systematic_ns_ / 2;
}

}  // namespace bench::detail
