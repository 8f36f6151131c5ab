#pragma once

#include "schedule/sample_source.hpp"

#include <optional>
#include <vector>

namespace bench::detail {

/// The readings kept from one source, in order.
struct series {
  std::vector<double> ns;
  std::vector<double> sm_clock_mhz;  ///< one for each reading, if the source reads the clock
  std::vector<std::size_t> rounds;   ///< the round in which each was taken

  [[nodiscard]] std::size_t size() const { return ns.size(); }
  void add(const reading& r, std::size_t round);
  void keep_last(std::size_t count);
};

/// The baseline's time over the other's, from the rounds in which both were sampled.
std::optional<interval> speedup_of(const series& other, const series& baseline);

/// One body that a policy is sampling, and what has come of it so far.
struct candidate {
  candidate(const context& ctx, case_workload& work, backend& chosen) : source{ctx, work, chosen} {}

  /// Runs one step of sampling. If it throws, this candidate is rejected and the others go on,
  /// unless the device is lost or the measurement is cancelled. Returns whether it went well.
  template <class Step>
  bool attempt(const context& ctx, Step step) {
    try {
      if (!rejected) step();
    } catch (...) {
      rejected = diagnose(ctx);
      if (ends_case(*rejected)) throw;
    }
    return !rejected;
  }

  sample_source source;
  series kept;
  std::optional<rejection> rejected;
  std::optional<stop_reason> stop;
  std::vector<warning> warnings;
  std::optional<double> energy_j;  ///< per call
};

using candidates = std::vector<candidate*>;

}  // namespace bench::detail
