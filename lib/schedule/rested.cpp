#include "schedule/series.hpp"
#include "schedule/warnings.hpp"
#include "stats/estimate.hpp"
#include "stats/stopping.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

// Shares of the time budget.
constexpr double warm_up_share = 0.25;
constexpr double rest_share = 0.75;
/// Host jitter is in every ungated sample, so more of them buy little.
constexpr double ungated_share = 0.25;

constexpr std::size_t first_window = 10;
/// A speed-up is worth having only if it is sharper than the times themselves.
constexpr double speedup_precision_share = 0.4;

/// Whether the two halves of a series agree, to within the precision asked for or their own noise.
bool is_steady(const std::vector<double>& ns, const settings& how) {
  const auto middle = ns.begin() + static_cast<std::ptrdiff_t>(ns.size() / 2);
  const double early = median({ns.begin(), middle});
  const double late = median({middle, ns.end()});

  // Steps between neighbours measure the noise without the drift.
  std::vector<double> steps;
  for (std::size_t i = 1; i < ns.size(); ++i) steps.push_back(std::abs(ns[i] - ns[i - 1]));
  const double noise = 8 * median(steps) / std::sqrt(static_cast<double>(ns.size()));
  return std::abs(early - late) <=
         std::max({late * how.precision_percent / 100, how.precision_floor.count(), noise});
}

class rested_run {
 public:
  rested_run(const context& where, std::vector<sample_source>& sources)
      : host_{where.host}, gpu_{where.gpu}, how_{where.how}, sources_{sources} {
    out_.kept.resize(sources.size());
  }

  sampling_outcome run() && {
    {
      const scoped_range range{host_, "warm-up"};
      if (gpu_) gpu_->clocks().rest(host_, *gpu_, after(rest_share));
      for (auto& source : sources_) {
        source.tune();
        start_afresh(source);
      }
      warm_up();
    }
    const scoped_range range{host_, "sampling"};
    while (true) {
      if (const auto reason = should_stop()) {
        out_.stop = *reason;
        break;
      }
      if (out_of_time()) {
        out_.warnings.push_back(warnings::imprecise());
        break;
      }
      take_round();
    }
    if (kept_throttled_) out_.warnings.push_back(warnings::throttled());
    return std::move(out_);
  }

 private:
  [[nodiscard]] seconds after(double share) const { return start_ + share * how_.timeout; }
  [[nodiscard]] std::size_t count() const { return out_.kept.front().ns.size(); }

  [[nodiscard]] bool out_of_time() const {
    if (count() == 0) return false;
    const bool brief = !how_.samples && !how_.stop_when && count() >= how_.min_samples &&
                       std::any_of(sources_.begin(), sources_.end(),
                                   [](const auto& source) { return source.ungated(); });
    nanoseconds next_round{};
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      next_round += nanoseconds{out_.kept[i].ns.back() * static_cast<double>(sources_[i].batch())};
    }
    return cannot_rest_ || host_.now() + next_round >= after(brief ? ungated_share : 1);
  }

  void keep_last(std::size_t samples) {
    for (auto& kept : out_.kept) kept.keep_last(samples);
    rules_.clear();
  }

  /// Follows a source's choice of method.
  void start_afresh(const sample_source& changed) {
    keep_last(0);
    how_.precision_floor = std::min(how_.precision_floor, changed.precision_floor());
  }

  /// Samples a window. If its halves disagree the first was warm-up, and a longer window follows;
  /// if they agree it is all data, so a steady kernel pays nothing for the check.
  void warm_up() {
    const std::size_t wanted = how_.samples.value_or(how_.min_samples);
    const seconds cap = host_.now() + warm_up_share * how_.timeout;
    bool drifting = false;
    for (std::size_t window = first_window;; window += window / 2) {
      while (count() < window && host_.now() < cap && !out_of_time()) take_round();
      if (count() < window) break;
      drifting = !std::all_of(out_.kept.begin(), out_.kept.end(),
                              [&](const series& s) { return is_steady(s.ns, how_); });
      if (!drifting) break;
      keep_last(window / 2);
    }
    if (drifting) out_.warnings.push_back(warnings::unsteady());
    if (how_.samples || how_.stop_when) keep_last(wanted);
  }

  /// One sample from each source, starting from a different one each time.
  void take_round() {
    std::vector<reading> round(sources_.size());
    bool throttled = false;
    for (std::size_t turn = 0; turn < sources_.size(); ++turn) {
      const std::size_t i = (turn + count()) % sources_.size();
      if (sources_.size() > 1) sources_[i].rewarm();
      const auto taken = sources_[i].take();
      if (sources_[i].method_changed()) start_afresh(sources_[i]);
      if (!taken) return;
      round[i] = *taken;
      if (taken->sm_clock_mhz) throttled |= gpu_->clocks().unrested(*gpu_, *taken->sm_clock_mhz);
    }
    if (throttled && discard_throttled()) return;
    for (std::size_t i = 0; i < round.size(); ++i) out_.kept[i].add(round[i]);
  }

  /// Rests if there is time. If not, the samples in hand will do; failing that, throttled ones
  /// must.
  bool discard_throttled() {
    const bool rested =
        host_.now() < after(rest_share) && gpu_->clocks().rest(host_, *gpu_, after(rest_share));
    if (!rested) {
      cannot_rest_ = !kept_throttled_ && count() >= std::max<std::size_t>(how_.min_samples, 1);
      kept_throttled_ = !cannot_rest_;
      if (kept_throttled_) return false;
    }
    for (auto& source : sources_) source.count_discarded();
    return true;
  }

  std::optional<stop_reason> should_stop() {
    if (count() == 0) return std::nullopt;
    if (rules_.empty()) {
      for (const auto& source : sources_) rules_.emplace_back(how_, source.systematic_ns());
      satisfied_.assign(sources_.size(), std::nullopt);
    }
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (!satisfied_[i]) satisfied_[i] = rules_[i].check(out_.kept[i].ns, host_.now() - start_);
    }
    if (std::count(satisfied_.begin(), satisfied_.end(), std::nullopt) != 0) return std::nullopt;
    if (satisfied_.front() == stop_reason::precision && !speedups_are_sharp()) return std::nullopt;
    return satisfied_.front();
  }

  bool speedups_are_sharp() {
    if (sources_.size() == 1) return true;
    if (count() < next_speedup_look_) return false;
    next_speedup_look_ = count() + count() / 4;
    const auto& baseline = out_.kept.front().ns;
    const double share =
        std::max(how_.precision_percent / 100, how_.precision_floor.count() / median(baseline));
    return std::all_of(out_.kept.begin() + 1, out_.kept.end(), [&](const series& other) {
      const interval ratio = paired_ratio(baseline, other.ns);
      return ratio.ci_high &&
             *ratio.ci_high / ratio.estimate - 1 <= speedup_precision_share * share;
    });
  }

  machine& host_;
  device* gpu_;
  settings how_;
  std::vector<sample_source>& sources_;
  seconds start_ = host_.now();

  sampling_outcome out_;
  std::vector<stopping> rules_;
  std::vector<std::optional<stop_reason>> satisfied_;
  std::size_t next_speedup_look_ = 0;
  bool kept_throttled_ = false;
  bool cannot_rest_ = false;
};

}  // namespace

sampling_outcome sample_rested(const context& where, std::vector<sample_source>& sources) {
  return rested_run{where, sources}.run();
}

}  // namespace bench::detail
