#include "builtin.hpp"
#include "common/event_timer.hpp"
#include "hot/hot_sampler.hpp"

namespace bench::detail {

nanoseconds hot_sampler::sample(std::size_t calls) {
  event_timer events{gpu_.events(), work_.stream()};
  work_.run(events, calls);
  return events.wait();
}

std::optional<timer_overhead> hot_sampler::overhead(std::size_t calls) {
  // A call by itself has no neighbour, and so no gap between launches to be charged with.
  return work_.isolated() ? gpu_.overheads().of_one_call(flush_mode::none)
                          : gpu_.overheads().of_queued_batch(calls);
}

namespace {

class hot final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "hot"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.batched = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<hot_sampler>(work);
  }
};

}  // namespace

backend& hot_backend() {
  static hot only;
  return only;
}

}  // namespace bench::detail
