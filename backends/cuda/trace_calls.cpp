#include "cuda/trace_calls.hpp"

#include "cuda/timing/device_timing.hpp"
#include "cuda/tracing/tracer.hpp"
#include "stats/estimate.hpp"

#include <utility>

namespace bench::detail {
namespace {

class traced_region final : public timer {
 public:
  traced_region(workload& work, bool flushed) : work_{work}, flushed_{flushed} {
    tracing_.begin_call();
  }

  void start() override {
    if (work_.isolated()) tracing_.discard();
    if (flushed_) work_.flush();
    gate_.emplace(work_.stream());
    tracing_.begin_region();
  }
  void stop() override {
    tracing_.end_region();
    gate_.reset();
    work_.synchronize();
    operations_ = tracing_.collect().body;
  }
  std::vector<operation> take() { return std::move(operations_); }

 private:
  workload& work_;
  bool flushed_;
  tracer& tracing_ = tracer::instance();
  std::optional<stream_gate> gate_;
  std::vector<operation> operations_;
};

}  // namespace

std::vector<operation> trace_calls(workload& work, std::size_t calls, bool flushed) {
  traced_region region{work, flushed};
  work.run(region, calls);
  return region.take();
}

std::optional<double> trace_probe_ns() {
  constexpr std::size_t probes = 16;
  tracer& tracing = tracer::instance();
  if (tracing.trouble()) return std::nullopt;
  const device_timing& timing = device_timing::current();
  try {
    const tracing_scope scope;
    tracing.begin_call();
    for (std::size_t i = 0; i < probes; ++i) check(kernels::probe(timing.stream()), "calibrating");
    check(cudaStreamSynchronize(timing.stream()), "calibrating");
    const std::vector<operation> own = tracing.collect().own;
    if (own.size() < probes) throw cupti_error{"CUPTI lost the library's own kernels"};
    std::vector<double> durations;
    for (auto probe = own.end() - probes; probe != own.end(); ++probe) {
      durations.push_back(probe->duration_ns());
    }
    return locate(durations, {timing.tick().count()}).value;
  } catch (const cupti_error& e) {
    tracing.note_trouble(e.what());
    return std::nullopt;
  }
}

}  // namespace bench::detail
