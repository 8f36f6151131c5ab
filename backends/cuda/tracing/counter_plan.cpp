#include "cuda/tracing/counter_plan.hpp"

#include "cuda/tracing/classify.hpp"
#include "schedule/warnings.hpp"

#include <algorithm>
#include <array>

namespace bench::detail {
namespace {

struct counter {
  const char* name;
  const char* other_name = nullptr;  ///< on the GPUs that lack the first
  bool by_default = false;
};

constexpr std::array<counter, 7> default_set{{
    {"dram__bytes_read.sum", "dram__bytes_op_read.sum", true},
    {"dram__bytes_write.sum", "dram__bytes_op_write.sum", true},
    {"l1tex__t_sector_hit_rate.pct", nullptr, true},
    {"lts__t_sector_hit_rate.pct", nullptr, true},
    {"smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct", nullptr, true},
    {"smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct", nullptr, true},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", nullptr, true},
}};

std::vector<counter> expand(const std::vector<std::string>& asked) {
  std::vector<counter> counters;
  const auto add = [&](const counter& c) {
    const auto same = [&](const counter& other) { return std::string_view{c.name} == other.name; };
    if (std::none_of(counters.begin(), counters.end(), same)) counters.push_back(c);
  };
  for (const std::string& name : asked) {
    if (name != "default") add({name.c_str()});
    if (name == "default") std::for_each(default_set.begin(), default_set.end(), add);
  }
  return counters;
}

/// A metric with "sass" in its name is counted by patching the kernel. When two of those share a
/// session, CUPTI 13.0 reports the first one's value for both, so each has a session to itself.
std::vector<std::vector<counter*>> split_into_sessions(std::vector<counter>& counters) {
  std::vector<std::vector<counter*>> sessions(1);
  for (counter& c : counters) {
    (mentions(c.name, "_sass_") ? sessions.emplace_back() : sessions.front()).push_back(&c);
  }
  return sessions;
}

std::string unit_of(std::string_view name) {
  if (mentions(name, ".pct")) return "%";
  if (!mentions(name, "_bytes") || mentions(name, "_per_") || mentions(name, ".per_cycle"))
    return "";
  return mentions(name, ".per_second") ? "B/s" : "B";
}

/// The profiler's own rate is over its range, launch latency included. This one is over the call.
void add_dram_throughput(const std::map<std::string, double>& values, result& r) {
  double bytes = 0;
  for (const counter& direction : {default_set[0], default_set[1]}) {
    auto found = values.find(direction.name);
    if (found == values.end()) found = values.find(direction.other_name);
    if (found == values.end()) return;
    bytes += found->second;
  }
  r.counters.push_back({"dram_throughput", bytes / r.time_ns->estimate * 1e9, "B/s"});
}

}  // namespace

void collect_counters(const std::vector<std::string>& asked, result& finished,
                      const counter_session& session) {
  std::vector<counter> counters = expand(asked);
  std::map<std::string, double> values;
  for (std::vector<counter*>& group : split_into_sessions(counters)) {
    while (!group.empty()) {
      std::vector<const char*> names(group.size());
      std::transform(group.begin(), group.end(), names.begin(), [](auto* c) { return c->name; });
      const char* const lacking = session(names, values);
      if (!lacking) break;

      const auto place =
          group.begin() + (std::find(names.begin(), names.end(), lacking) - names.begin());
      if (counter& c = **place; c.other_name) {
        c = {c.other_name, nullptr, c.by_default};
        continue;
      }
      if (!(*place)->by_default) {
        finished.warnings.push_back(warnings::no_counters(
            std::string{"this GPU has no metric '"} + lacking +
            "'; 'ncu --query-metrics' lists them, and a name needs a suffix such as .sum"));
      }
      group.erase(place);
    }
  }

  add_dram_throughput(values, finished);
  for (const counter& c : counters) {
    const auto found = values.find(c.name);
    if (found != values.end())
      finished.counters.push_back({c.name, found->second, unit_of(c.name)});
  }
}

}  // namespace bench::detail
