#include "sample/candidate.hpp"

#include "model/containers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bench::detail {
namespace {

bool is_narrower(const estimate& a, const estimate& b) {
  constexpr double unknown = std::numeric_limits<double>::infinity();
  return a.half_width.value_or(unknown) < b.half_width.value_or(unknown);
}

}  // namespace

estimate log_ratio(const estimate& numerator, const estimate& denominator) {
  estimate logarithm{std::log(numerator.value / denominator.value), std::nullopt};
  if (numerator.half_width && denominator.half_width) {
    logarithm.half_width = std::hypot(*numerator.half_width / numerator.value,
                                      *denominator.half_width / denominator.value);
  }
  return logarithm;
}

void series::add(const reading& r, std::size_t round) {
  ns.push_back(r.ns);
  ranks_ns.push_back(r.ranks_ns);
  rounds.push_back(round);
  phases.push_back(r.launch % launch_phases::period);
  if (r.sm_clock_mhz) sm_clock_mhz.push_back(*r.sm_clock_mhz);
}

void series::keep_if(const std::function<bool(std::size_t)>& wanted) {
  series kept;
  kept.tick_ns = tick_ns;
  kept.resolution_ns = resolution_ns;
  kept.batched = batched;
  const bool has_clocks = sm_clock_mhz.size() == size();
  for (std::size_t i = 0; i < size(); ++i) {
    if (!wanted(i)) continue;
    kept.add(
        {ns[i], has_clocks ? std::optional{sm_clock_mhz[i]} : std::nullopt, phases[i], ranks_ns[i]},
        rounds[i]);
  }
  *this = std::move(kept);
}

void series::keep_last(std::size_t count) {
  keep_if([&](std::size_t i) { return size() - i <= count; });
}

bool series::in_whole_block(std::size_t i) const {
  constexpr std::size_t block = launch_phases::block;
  const std::size_t place = rounds[i] % block;
  if (place > i || i - place + block > size()) return false;
  return rounds[i - place] == rounds[i] - place &&
         rounds[i - place + block - 1] == rounds[i] - place + block - 1;
}

sample_layout series::layout() const {
  std::size_t i = 0;
  while (i < size() && in_whole_block(i)) ++i;
  if (i != size()) return {tick_ns};
  // Without the gate's kernel, as on the host, the phases are unknown and all read as the first.
  const bool known = contains(phases, launch_phases::period - 1);
  return {tick_ns, launch_phases::block, known ? phases : std::vector<std::size_t>{}};
}

series series::whole_blocks() const {
  series whole = *this;
  whole.keep_if([&](std::size_t i) { return in_whole_block(i); });
  return whole;
}

estimate series::located() const { return locate(ns, layout()); }

void series::prefer_whole_blocks() {
  series whole = whole_blocks();
  if (whole.size() != 0 && is_narrower(whole.located(), located())) *this = std::move(whole);
}

estimate series::sharpest() const {
  series best = *this;
  best.prefer_whole_blocks();
  return best.located();
}

std::optional<estimate> log_speedup(const series& other, const series& baseline) {
  const std::size_t shorter = std::min(other.size(), baseline.size());
  if (shorter == 0) return std::nullopt;
  series logs;
  for (std::size_t i = 0, j = 0; i < other.size(); ++i) {
    while (j < baseline.size() && baseline.rounds[j] < other.rounds[i]) ++j;
    if (j == baseline.size() || baseline.rounds[j] != other.rounds[i]) continue;
    logs.add({std::log(baseline.ns[j] / other.ns[i]), {}, other.phases[i]}, other.rounds[i]);
  }
  const auto unpaired = [&] { return log_ratio(baseline.sharpest(), other.sharpest()); };
  if (2 * logs.size() < shorter) return unpaired();

  const bool one_went_on = 2 * logs.size() <= std::max(other.size(), baseline.size());
  logs.tick_ns = std::max(other.tick_ns / median(other.ns), baseline.tick_ns / median(baseline.ns));
  const estimate paired = logs.sharpest();
  return one_went_on ? std::min(paired, unpaired(), is_narrower) : paired;
}

void shift_launch_phase(const candidates& sampled, std::size_t launches) {
  std::vector<cudaStream_t> shifted;
  for (candidate* c : sampled) {
    cudaStream_t stream = c->source.work().stream();
    if (c->rejected || c->stop || std::count(shifted.begin(), shifted.end(), stream) != 0) continue;
    c->source.shift_launch_phase(launches);
    shifted.push_back(stream);
  }
}

}  // namespace bench::detail
