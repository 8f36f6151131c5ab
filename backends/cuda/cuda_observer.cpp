#include "cuda/cuda_observer.hpp"

#include "cuda/runtime/tools.hpp"
#include "cuda/timing/timed_region.hpp"
#include "cuda/tracing/logged_call.hpp"
#include "cuda/tracing/recording.hpp"
#include "cuda/tracing/trace.hpp"

namespace bench::detail {
namespace {

using clock = std::chrono::steady_clock;

/// The timer of one probe.
class watched_region final : public timer {
 public:
  watched_region(device_timing& timing, tracer& tracing, cudaStream_t stream, observation& seen)
      : timing_{timing}, tracing_{tracing}, stream_{stream}, seen_{seen}, asked_{seen.asked} {}
  watched_region(const watched_region&) = delete;
  watched_region& operator=(const watched_region&) = delete;
  ~watched_region() {
    if (!traced_) return;
    tracing_.log_to(nullptr);
    tracing_.expect_calls(false);
  }

  void start() override {
    // These come only now, because the reset may have taken samples of its own.
    traced_ = asked_.traced && tracing_.attach();
    if (traced_) tracing_.expect_calls(true);
    sample_plan plan = asked_;
    if (plan.gate) *plan.gate += asked_.linger;
    timing_.begin_sample(plan);
    region_.start(asked_.lingers_first ? asked_.linger : seconds{});
    if (asked_.captured) capture_.emplace(timing_.capturable(stream_));
    if (traced_) tracing_.log_to(&log.emplace(timing_.shared_gate()));
    started_ = clock::now();
  }

  void stop() override {
    seen_.host_time = clock::now() - started_;
    if (log && tracing_.log_to(nullptr) != &*log) log.reset();
    if (region_.displaced()) {  // Nothing is known of this call, but later ones can be watched.
      log.reset();
      return timing_.drain(stream_);
    }
    if (capture_) capture_->stop();
    tracing_.allow_other_threads(false);
    region_.stop(asked_.lingers_first ? seconds{} : asked_.linger);
    tracing_.allow_other_threads(asked_.calls != 0);

    seen_.gpu_time = region_.elapsed();
    const bool gate_held = asked_.gate && !timing_.shared_gate().expired();
    seen_.empty = gate_held && region_.is_empty(seen_.gpu_time);
    seen_.other_work =
        gate_held && (region_.saw_more_work() || (asked_.calls == 0 && !seen_.empty));
    if (!capture_) return;
    // The body may rely on the call having run.
    const graph_exec graph = capture_->finish();
    launch(graph, stream_);
    timing_.drain(stream_);
  }

  std::optional<call_log> log;

 private:
  device_timing& timing_;
  tracer& tracing_;
  cudaStream_t stream_;
  observation& seen_;
  const probe& asked_;
  timed_region region_{timing_, stream_};
  std::optional<stream_capture> capture_;
  clock::time_point started_;
  bool traced_ = false;
};

class traced_sampler final : public sampler {
 public:
  traced_sampler(workload& work, bool flushed, observer::traced_time which)
      : work_{work}, flushed_{flushed}, which_{which} {}

  nanoseconds sample(std::size_t calls) override {
    const std::vector<operation> operations = recording_.make_calls(work_, calls, flushed_);
    return which_ == observer::traced_time::span ? span(operations) : busy_time(operations);
  }

 private:
  workload& work_;
  bool flushed_;
  observer::traced_time which_;
  recording recording_;
};

}  // namespace

observation cuda_observer::observe(workload& work, const probe& asked) {
  observation seen{asked};
  if (asked.captured) {
    try {
      watched_region region{timing_, tracing_, work.stream(), seen};
      cudaStream_t captured = timing_.capturable(work.stream());
      captured == work.stream() ? work.run(region, 1) : work.run_on(captured, region, 1);
    } catch (const std::exception&) {
      seen.capture_failed = true;  // If the capture is not to blame, the error will come again.
      cudaGetLastError();
    }
    seen.gate_expired = timing_.end_sample().gate_expired;
    return seen;
  }

  watched_region region{timing_, tracing_, work.stream(), seen};
  if (asked.calls != 0) {
    work.run(region, asked.calls);
  } else {
    region.start();
    region.stop();
  }
  const sample_conditions conditions = timing_.end_sample();
  seen.gate_expired = conditions.gate_expired;
  seen.work_left = conditions.work_left;
  if (region.log) {
    classify(latest_log_ = region.log->finish(work.stream()), seen);
    region.log->describe_kernels(*seen.trace);
    // Events cannot tell another thread's work from a host function's, and the tracer can.
    seen.other_work = false;
  } else {
    seen.stray_host_function = seen.work_left && asked.traced && xla_is_loaded();
  }
  seen.other_work |= tracing_.heard_other_threads();
  if (seen.other_work && (asked.calls == 0 || !seen.work_left)) tracing_.note_other_thread();
  return seen;
}

std::unique_ptr<sampler> cuda_observer::open_traced(workload& work, bool flushed,
                                                    traced_time which) try {
  if (!tracing_.can_record_harmlessly()) return nullptr;
  return std::make_unique<traced_sampler>(work, flushed, which);
} catch (const cupti_error&) {
  return nullptr;
}

}  // namespace bench::detail
