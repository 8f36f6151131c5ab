#include "cuda/timing/device_timing.hpp"
#include "cuda/trace_calls.hpp"
#include "cuda/tracing/tracer.hpp"

#include <bench/event_sampler.hpp>

namespace bench {
namespace {

/// One region between two events. If the body throws, the destructor opens the gate.
class event_region final : public timer {
 public:
  event_region(workload& work, bool flushed) : work_{work}, flushed_{flushed} {}

  void start() override {
    if (flushed_) work_.flush();
    gate_.emplace(work_.stream());
    timing_.record_start(work_.stream());
  }
  void stop() override {
    timing_.record_stop(work_.stream());
    gate_.reset();
  }
  nanoseconds elapsed() { return timing_.elapsed(work_.stream()); }

 private:
  detail::device_timing& timing_ = detail::device_timing::current();
  workload& work_;
  bool flushed_;
  std::optional<stream_gate> gate_;
};

}  // namespace

nanoseconds event_sampler::sample(std::size_t calls) {
  event_region region{work_, traits_.flushed};
  work_.run(region, calls);
  return region.elapsed();
}

nanoseconds event_sampler::time(const std::function<void()>& queue) {
  event_region region{work_, traits_.flushed};
  region.start();
  queue();
  region.stop();
  return region.elapsed();
}

std::optional<timer_overhead> event_sampler::overhead(std::size_t calls) {
  using namespace detail;
  auto plan = plan_calibration(traits_, work_.isolated(), work_.settings().flush, calls);
  plan.timed.keep_persisting_l2 = work_.settings().keep_persisting_l2;
  const bool can_trace = !tracer::instance().trouble();
  return device_timing::current().overhead(plan, can_trace ? trace_probe_ns : probe_tracer{});
}

}  // namespace bench
