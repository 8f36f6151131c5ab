#pragma once

#include "platform/launch_phases.hpp"
#include "sample/sample_source.hpp"
#include "stats/estimate.hpp"

#include <functional>
#include <optional>
#include <vector>

namespace bench::detail {

/// The readings kept from one source, in order.
struct series {
  std::vector<double> ns;
  std::vector<double> sm_clock_mhz;  ///< one for each reading, if the source reads the clock
  std::vector<std::size_t> rounds;   ///< the round in which each was taken
  std::vector<std::size_t> phases;   ///< the launch phase of each
  std::vector<std::vector<double>> ranks_ns;  ///< what each rank read in each
  double tick_ns = 0;                         ///< the timer's step, per call
  double resolution_ns = 0;  ///< how far the timer and the launch phase alone move a reading
  bool batched = false;

  [[nodiscard]] std::size_t size() const { return ns.size(); }
  void add(const reading& r, std::size_t round);
  /// `wanted` is given each reading's position.
  void keep_if(const std::function<bool(std::size_t)>& wanted);
  void keep_last(std::size_t count);

  [[nodiscard]] sample_layout layout() const;
  /// The readings of those blocks of launch phases from which none is missing.
  [[nodiscard]] series whole_blocks() const;
  /// Drops the other readings, if that narrows the interval.
  void prefer_whole_blocks();
  /// The estimate from all the readings, and the one that it would be after that.
  [[nodiscard]] estimate located() const;
  [[nodiscard]] estimate sharpest() const;

 private:
  [[nodiscard]] bool in_whole_block(std::size_t i) const;
};

estimate log_ratio(const estimate& numerator, const estimate& denominator);

/// The logarithm of the baseline's time over the other's, from the rounds that sampled both. If
/// those are few, as when one stopped long before the other, it may be from their two times.
std::optional<estimate> log_speedup(const series& other, const series& baseline);

/// One body that a policy is sampling, and what has come of it so far.
struct candidate {
  candidate(const context& ctx, case_workload& work, backend& chosen) : source{ctx, work, chosen} {}

  /// Runs one step of sampling. If it throws, this candidate is rejected and the others go on,
  /// unless the device is lost or the measurement is cancelled. Returns whether it went well.
  template <class Step>
  bool attempt(Step step) {
    try {
      if (!rejected) step();
    } catch (...) {
      rejected = source.work().diagnose_own();
      if (ends_case(*rejected)) throw;
    }
    return !rejected;
  }

  /// Drops the readings so far, for a source whose method is new.
  void start_afresh() {
    kept = {};
    kept.tick_ns = source.tick_ns();
    kept.resolution_ns = source.resolution_ns();
    kept.batched = source.batch() > 1;
  }

  sample_source source;
  series kept;
  std::optional<rejection> rejected;
  std::optional<stop_reason> stop;
  std::optional<race_outcome> outcome;
  std::vector<warning> warnings;
  std::optional<double> power_w;
  std::optional<double> energy_j;  ///< per call
};

using candidates = std::vector<candidate*>;

/// Queues empty kernels once on each stream that a candidate is still being sampled on.
void shift_launch_phase(const candidates& sampled, std::size_t launches);

}  // namespace bench::detail
