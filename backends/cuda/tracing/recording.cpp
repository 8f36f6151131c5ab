#include "cuda/tracing/recording.hpp"

#include "cuda/timing/timed_region.hpp"

namespace bench::detail {
namespace {

class recorded_region final : public timed_region {
 public:
  recorded_region(tracer& tracing, workload& work, bool flushed, call_log* log)
      : timed_region{device_timing::current(), work.stream(), flushed ? &work : nullptr},
        tracing_{tracing},
        work_{work},
        log_{log} {}
  recorded_region(const recorded_region&) = delete;
  recorded_region& operator=(const recorded_region&) = delete;
  ~recorded_region() { end_region(); }

  void start() override {
    tracing_.begin_call();
    if (work_.isolated()) tracing_.discard();
    start_untimed();
    tracing_.begin_region();
    if (log_) tracing_.log_to(log_);
  }
  void stop() override {
    end_region();
    open_gate();
    work_.synchronize();
    operations = tracing_.collect();
  }

  std::vector<operation> operations;

 private:
  void end_region() {
    if (log_) tracing_.log_to(nullptr);
    tracing_.end_region();
  }

  tracer& tracing_;
  workload& work_;
  call_log* log_;
};

}  // namespace

std::vector<operation> recording::make_calls(workload& work, std::size_t calls, bool flushed,
                                             call_log* log) {
  recorded_region region{tracing_, work, flushed, log};
  work.run(region, calls);
  return std::move(region.operations);
}

}  // namespace bench::detail
