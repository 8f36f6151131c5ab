// A backend that times nothing, and prints what the platform records of one gated call.
// record_traces.sh runs it on the awkward benchmarks to make test/platform/h100-traces.txt.

#include "cuda/observe.hpp"
#include "platform/machine.hpp"
#include "platform/thresholds.hpp"
#include "platform/trace_file.hpp"

#include <bench/backend.hpp>

#include <algorithm>
#include <iostream>

namespace {

using namespace bench::detail;

/// Keeps a record small. It drops the calls after the gate's time-out, the middle of a polling
/// loop, and all but the first operations.
void shorten(trace& traced) {
  auto& calls = traced.calls;
  const auto expiry = std::find_if(calls.begin(), calls.end(),
                                   [](const api_call& c) { return c.gate_expired_after; });
  if (expiry != calls.end()) calls.erase(expiry + 1, calls.end());
  const auto polls = [](const api_call& c) { return mentions(c.name, "Query"); };
  const auto loop = std::find_if(calls.begin(), calls.end(), polls);
  if (calls.end() - loop > 2 && std::all_of(loop, calls.end(), polls)) {
    calls.erase(loop + 1, calls.end() - 1);
  }
  traced.body.resize(std::min<std::size_t>(traced.body.size(), 8));
}

class recorder final : public bench::sampler {
 public:
  explicit recorder(bench::workload& work) {
    device& gpu = this_machine().open(this_machine().current_device());
    record_ = watch(gpu, work, thresholds::shortest_gate, 1).record;
    if (record_.traced) shorten(*record_.traced);
  }
  bench::nanoseconds sample(std::size_t /*calls*/) override { return record_.event_time; }
  void annotate(bench::result& finished) override {
    trace_file::write(std::cout, finished.benchmark + (record_.traced ? "" : "/untraced"), record_);
  }

 private:
  call_record record_;
};

struct record final : bench::backend {
  [[nodiscard]] std::string name() const override { return "record"; }
  [[nodiscard]] bench::backend_traits traits() const override {
    bench::backend_traits t;
    t.host_timed = true;  // No body is refused to such a backend.
    return t;
  }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    return std::make_unique<recorder>(work);
  }
};
BENCH_BACKEND(record);

}  // namespace
