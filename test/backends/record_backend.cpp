// A backend that times nothing, and prints the log of one gated call.
// record_traces.sh runs it on the awkward benchmarks to make test/platform/traces.txt.

#include "cuda/cuda_observer.hpp"
#include "observe/case_workload.hpp"
#include "platform/thresholds.hpp"
#include "platform/trace_file.hpp"

#include <bench/backend.hpp>

#include <algorithm>
#include <iostream>

namespace {

using namespace bench::detail;

/// Keeps a record small. It drops the calls after the gate's time-out, the middle of a polling
/// loop, and all but the first steps.
void shorten(logged_call& log) {
  auto& calls = log.calls;
  const auto expiry = std::find_if(calls.begin(), calls.end(),
                                   [](const api_call& c) { return c.gate_expired_after; });
  if (expiry != calls.end()) calls.erase(expiry + 1, calls.end());
  const auto polls = [](const api_call& c) { return mentions(c.name, "Query"); };
  const auto loop = std::find_if(calls.begin(), calls.end(), polls);
  if (calls.end() - loop > 2 && std::all_of(loop, calls.end(), polls)) {
    calls.erase(loop + 1, calls.end() - 1);
  }
  log.steps.resize(std::min<std::size_t>(log.steps.size(), 8));
}

class recorder final : public bench::sampler {
 public:
  explicit recorder(bench::workload& work) {
    cuda_observer watcher{device_timing::current()};
    probe asked{{thresholds::shortest_gate, reach::joins_all}};
    asked.traced = true;
    // The timer goes where the rehearsal began, and not where that has moved it.
    dynamic_cast<case_workload&>(work).profile().other_stream.reset();
    time_ = watcher.observe(work, asked).gpu_time;
    shorten(log_ = watcher.latest_log());
  }
  bench::nanoseconds sample(std::size_t /*calls*/) override { return time_; }
  void annotate(bench::result& finished) override {
    trace_file::write(std::cout, finished.benchmark, log_);
  }

 private:
  bench::nanoseconds time_;
  logged_call log_;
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
