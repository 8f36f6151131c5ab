#include "cuda/timing/timed_region.hpp"
#include "cuda/tracing/tracer.hpp"

#include <bench/event_sampler.hpp>

namespace bench {

using namespace detail;

nanoseconds event_sampler::sample(std::size_t calls) {
  timed_region region{device_timing::current(), work_.stream(), traits_.flushed ? &work_ : nullptr};
  work_.run(region, calls);
  return region.elapsed();
}

nanoseconds event_sampler::time(const std::function<void()>& queue) {
  timed_region region{device_timing::current(), work_.stream(), traits_.flushed ? &work_ : nullptr};
  return region.time(queue);
}

std::optional<timer_overhead> event_sampler::overhead(std::size_t calls) {
  auto plan = plan_calibration(traits_, work_.isolated(), work_.settings().flush, calls);
  plan.timed.keep_persisting_l2 = work_.settings().keep_persisting_l2;
  return device_timing::current().calibrations().overhead(plan, work_.stream(),
                                                          tracer::instance().attached());
}

}  // namespace bench
