#include "cuda/trace_calls.hpp"

#include "cuda/tracing/tracer.hpp"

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

}  // namespace bench::detail
