#include "cuda/inspect.hpp"

#include "cuda/observe.hpp"
#include "cuda/runtime/kernel_query.hpp"
#include "cuda/tracing/breakdown.hpp"
#include "cuda/tracing/kernel_counters.hpp"
#include "cuda/tracing/profiler.hpp"
#include "cuda/tracing/tracer.hpp"
#include "model/counters.hpp"

namespace bench::detail {
namespace {

sm_capacity query_sm_capacity(int ordinal) {
  return {device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor, ordinal),
          device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor, ordinal),
          device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor, ordinal),
          device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
          device_attribute(cudaDevAttrReservedSharedMemoryPerBlock, ordinal)};
}

std::vector<std::string> sets_for_findings() {
  std::vector<std::string> names;
  for (const counter_set& set : counter_sets()) names.emplace_back(set.name);
  names.erase(names.begin());  // the default set
  return names;
}

}  // namespace

call_evidence inspect_call(device& gpu, workload& work, gate_timeout timeout, bool flushed) {
  if (flushed) work.flush();
  work.synchronize();
  const watched_call watched = watch(gpu, work, timeout, 1);
  const tracer& tracing = tracer::instance();
  if (!watched.record.traced) throw error{tracing.trouble().value_or("the call was not traced")};
  const std::vector<operation>& call = watched.record.traced->body;

  call_evidence seen = count_kernels(call, [&](std::optional<std::size_t> launches) {
    return read_counters(tracing.library(), work, {sets_for_findings(), flushed, launches});
  });
  seen.sm = query_sm_capacity(gpu.info().id);

  // CUPTI's records have a field for local memory, but the driver's figure is the compiler's own.
  const std::vector<std::size_t> totals = total_of_each(call);
  for (std::size_t i = 0; i < call.size(); ++i) {
    const auto launched = watched.launches.kernels.find(call[i].correlation);
    if (launched == watched.launches.kernels.end()) continue;
    seen.kernels[totals[i]].local_bytes = local_bytes(launched->second);
  }
  return seen;
}

}  // namespace bench::detail
