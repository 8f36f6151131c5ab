#pragma once

#include "cuda/tracing/tracer.hpp"

#include <bench/backend.hpp>

namespace bench::detail {

/// Records calls of a body with the GPU's timestamps, and stops the tracer when it ends.
class recording {
 public:
  /// Throws if the tracer cannot be had.
  recording() try { tracing_.begin_call(); } catch (...) {
    tracer::instance().stop();
  }
  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;
  ~recording() { tracing_.stop(); }

  /// Makes calls as the present sample's plan says, and returns their operations in order of their
  /// start. `log`, if there is one, hears of their CUDA calls.
  std::vector<operation> make_calls(workload& work, std::size_t calls, bool flushed,
                                    call_log* log = nullptr);

  tracer& tracing() { return tracing_; }

 private:
  tracer& tracing_ = tracer::instance();
};

}  // namespace bench::detail
