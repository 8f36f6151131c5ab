#pragma once

#include <bench/backend.hpp>

#include <functional>

namespace bench {

/// The calibrated timer behind `cold`, `hot` and `graph`. It queues an event, the calls and another
/// event behind the gate, and knows what the events add to the time. The events take in the work of
/// every stream, where the scheduler finds that right.
///
/// The traits are those of the backend that opens it. With `flushed` it flushes L2 before each
/// sample, and `batched` and `captured` choose the calibration that suits the samples.
class BENCH_DETAIL_EXPORT event_sampler : public sampler {
 public:
  event_sampler(workload& work, const backend_traits& traits) : work_{work}, traits_{traits} {}

  nanoseconds sample(std::size_t calls) override;
  std::optional<timer_overhead> overhead(std::size_t calls) override;

 protected:
  /// Times what `queue` puts on the workload's stream in place of the body, such as a graph.
  nanoseconds time(const std::function<void()>& queue);

 private:
  workload& work_;
  backend_traits traits_;
};

}  // namespace bench
