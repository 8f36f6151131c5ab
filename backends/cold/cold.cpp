#include "builtin.hpp"
#include "common/cuda_device.hpp"
#include "common/event_timer.hpp"

namespace bench::detail {
namespace {

/// Flush L2, shut the gate, event, call, event, open.
class cold_sampler final : public sampler {
 public:
  explicit cold_sampler(workload& work) : work_{work} {}

  nanoseconds sample(std::size_t calls) override {
    event_timer events{gpu_.events(), work_.stream(), [&] { work_.flush(); }};
    work_.run(events, calls);
    return events.wait();
  }

  std::optional<timer_overhead> overhead(std::size_t /*calls*/) override {
    return gpu_.overheads().of_one_call(work_.settings().flush);
  }

 private:
  workload& work_;
  cuda_device& gpu_ = cuda_device::current();
};

class cold final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "cold"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.flushed = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<cold_sampler>(work);
  }
};

}  // namespace

backend& cold_backend() {
  static cold only;
  return only;
}

}  // namespace bench::detail
