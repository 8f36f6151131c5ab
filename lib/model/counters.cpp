#include "model/counters.hpp"

#include <cmath>

namespace bench::detail {

std::optional<double> known_counter::value_in(const std::vector<metric>& values) const {
  for (const metric& m : values) {
    if (is(m.name) && std::isfinite(m.value)) return m.value;
  }
  return std::nullopt;
}

const std::vector<counter_set>& counter_sets() {
  using namespace counters;
  static const std::vector<counter_set> sets{
      {"default",
       {&dram_read, &dram_written, &l1_hits, &l2_hits, &load_efficiency, &store_efficiency,
        &occupancy}},
      {"coalescing",
       {&load_requests, &load_sectors, &load_efficiency, &store_requests, &store_sectors,
        &store_efficiency}},
      {"bank-conflicts", {&bank_conflicts, &shared_wavefronts, &sm_cycles}},
      {"spills", {&local_loads, &local_stores, &sm_cycles}},
      {"divergence", {&active_threads, &issue_active}},
      {"tensor", {&tensor_active}},
      {"traffic", {&dram_read, &dram_written}},
  };
  return sets;
}

std::string_view counter_label(std::string_view name) {
  if (counters::dram_throughput.is(name)) return counters::dram_throughput.label;
  for (const counter_set& set : counter_sets()) {
    for (const known_counter* member : set.members) {
      if (member->is(name)) return member->label;
    }
  }
  return name;
}

}  // namespace bench::detail
