#include "cuda/tracing/kernel_counters.hpp"

#include "cuda/tracing/breakdown.hpp"
#include "observe/warnings.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

constexpr double nearly_all = 0.9;
/// Every launch is set up for counting in each of some twenty passes.
constexpr std::size_t most_launches = 64;

/// Why the profiler cannot take a call's kernels one by one, if so.
const char* obstacle_to_counting(const std::vector<operation>& call, std::size_t launches) {
  if (launches > most_launches) return "the call launches too many kernels to count each";
  for (const operation& op : call) {
    if (op.graph_node != 0) return "the kernels of a graph cannot be counted one by one";
    // They might wait for each other, and would then never end if they were run one at a time.
    if (op.stream != call.front().stream) return "kernels on several streams are not counted";
  }
  return nullptr;
}

void count_each_launch(call_evidence& seen, const std::vector<operation>& call,
                       const counter_reader& read) {
  // In one stream, the order of starting is that of launching, and so that of the ranges.
  const std::vector<std::size_t> totals = total_of_each(call);
  std::vector<std::size_t> total_of_range;
  std::vector<double> range_ns;
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call[i].kind != operation_kind::kernel) continue;
    const operation_total& total = seen.call.operations[totals[i]];
    total_of_range.push_back(totals[i]);
    range_ns.push_back(total.time_ns / total.count);
  }
  if (const char* obstacle = obstacle_to_counting(call, range_ns.size())) {
    seen.warnings.push_back(warnings::no_counters(obstacle));
    return;
  }

  const counter_readings readings = read(range_ns.size());
  seen.warnings = readings.warnings;
  seen.counters = combine_counters(readings, range_ns);
  for (std::size_t total = 0; total < seen.kernels.size(); ++total) {
    std::vector<double> own_ns = range_ns;
    for (std::size_t i = 0; i < own_ns.size(); ++i) {
      if (total_of_range[i] != total) own_ns[i] = 0;
    }
    seen.kernels[total].counters = combine_counters(readings, own_ns);
  }
}

}  // namespace

call_evidence count_kernels(const std::vector<operation>& call, const counter_reader& read) {
  call_evidence seen;
  seen.call = break_down(call, false);
  const auto& totals = seen.call.operations;
  seen.kernels.resize(totals.size());
  const auto is_kernel = [](const operation_total& t) { return t.kind == operation_kind::kernel; };
  if (std::none_of(totals.begin(), totals.end(), is_kernel)) return seen;

  const auto chief = std::find_if(totals.begin(), totals.end(), [&](const operation_total& t) {
    return is_kernel(t) && t.share >= nearly_all;
  });
  if (chief == totals.end()) {
    count_each_launch(seen, call, read);
    return seen;
  }
  const counter_readings readings = read(std::nullopt);
  seen.warnings = readings.warnings;
  seen.counters = combine_counters(readings, {seen.call.busy_ns});
  seen.kernels[static_cast<std::size_t>(chief - totals.begin())].counters = seen.counters;
  return seen;
}

}  // namespace bench::detail
