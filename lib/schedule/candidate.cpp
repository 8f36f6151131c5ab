#include "schedule/candidate.hpp"

#include "stats/estimate.hpp"

namespace bench::detail {

void series::add(const reading& r, std::size_t round) {
  ns.push_back(r.ns);
  rounds.push_back(round);
  if (r.sm_clock_mhz) sm_clock_mhz.push_back(*r.sm_clock_mhz);
}

void series::keep_last(std::size_t count) {
  const auto trim = [count](auto& values) {
    if (values.size() <= count) return;
    values.erase(values.begin(), values.end() - static_cast<std::ptrdiff_t>(count));
  };
  trim(ns);
  trim(sm_clock_mhz);
  trim(rounds);
}

std::optional<interval> speedup_of(const series& other, const series& baseline) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (std::size_t i = 0, j = 0; i < other.size(); ++i) {
    while (j < baseline.size() && baseline.rounds[j] < other.rounds[i]) ++j;
    if (j == baseline.size() || baseline.rounds[j] != other.rounds[i]) continue;
    ours.push_back(other.ns[i]);
    theirs.push_back(baseline.ns[j]);
  }
  if (ours.empty()) return std::nullopt;
  return paired_ratio(theirs, ours);
}

}  // namespace bench::detail
