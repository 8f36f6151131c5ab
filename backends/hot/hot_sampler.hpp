#pragma once

#include "common/cuda_device.hpp"

#include <bench/backend.hpp>

namespace bench::detail {

/// Shut the gate, event, a batch of calls, event, open.
class hot_sampler : public sampler {
 public:
  explicit hot_sampler(workload& work) : work_{work} {}

  nanoseconds sample(std::size_t calls) override;
  std::optional<timer_overhead> overhead(std::size_t calls) override;

 private:
  workload& work_;
  cuda_device& gpu_ = cuda_device::current();
};

}  // namespace bench::detail
