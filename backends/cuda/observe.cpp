#include "cuda/observe.hpp"

#include "cuda/runtime/kernel_query.hpp"
#include "cuda/timing/device_timing.hpp"
#include "cuda/tracing/tracer.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

using clock = std::chrono::steady_clock;

/// Work that the gate does not hold has started after this long.
constexpr std::chrono::microseconds hold_time{100};

/// Sending a kernel's arguments delays it by 0.08 µs for each kB, which below this size is noise.
constexpr std::size_t large_arguments = 2048;

class watched_region final : public timer {
 public:
  watched_region(device& gpu, workload& work, call_record& record)
      : gpu_{gpu}, work_{work}, record_{record} {
    with_tracing([&] { tracing_.begin_call(); });
  }

  void start() override {
    if (measured_meanwhile()) {  // by the reset
      gpu_.begin_sample(std::nullopt);
      with_tracing([&] { tracing_.begin_call(); });
    }
    if (work_.isolated()) with_tracing([&] { tracing_.discard(); });
    gate_.emplace(work_.stream());
    timing_.record_start(work_.stream());
    tracing_.begin_region(&log_.emplace(timing_.shared_gate()));
    started_ = clock::now();
  }

  void stop() override {
    record_.host_time = clock::now() - started_;
    tracing_.end_region();
    if (measured_meanwhile()) {  // Nothing is known of this call, but later ones can be watched.
      gate_.reset();
      return gpu_.drain(work_.stream());
    }
    timing_.record_stop(work_.stream());
    with_tracing([&] {
      check(kernels::probe(work_.stream()), "marking the end of the call");
      for (const auto until = clock::now() + hold_time; record_.gated && clock::now() < until;) {
      }
    });
    gate_.reset();
    gpu_.drain(work_.stream());
    record_.event_time = timing_.elapsed(work_.stream());
    with_tracing([&] {
      trace traced = tracing_.collect();
      if (traced.own.empty()) throw cupti_error{"CUPTI lost the library's own kernels"};
      traced.calls = log_->calls();
      record_.traced = std::move(traced);
    });
  }

  [[nodiscard]] const call_log& log() const { return log_.value(); }

 private:
  /// A first call may tune itself with measurements of its own. They end this trace, and use the
  /// same gate and events.
  [[nodiscard]] bool measured_meanwhile() const {
    return !record_.gated && !tracing_.trouble() && !tracing_.started();
  }

  /// Trouble in CUPTI costs some checks, and never the measurement.
  template <class Step>
  void with_tracing(Step step) {
    try {
      if (!tracing_.trouble()) step();
    } catch (const cupti_error& e) {
      tracing_.note_trouble(e.what());
    }
  }

  device& gpu_;
  workload& work_;
  call_record& record_;
  device_timing& timing_ = device_timing::current();
  tracer& tracing_ = tracer::instance();
  std::optional<call_log> log_;
  tracing_scope scope_;  ///< ends before the log does
  std::optional<stream_gate> gate_;
  clock::time_point started_;
};

}  // namespace

watched_call watch(device& gpu, workload& work, gate_timeout timeout, std::size_t calls) {
  watched_call watched;
  call_record& record = watched.record;
  record.gated = timeout.has_value();
  {
    gpu.begin_sample(timeout);
    watched_region region{gpu, work, record};
    work.run(region, calls);
    const sample_conditions seen = gpu.end_sample();
    record.gate_expired = seen.gate_expired;
    record.work_left = seen.work_left && !gpu.serialised_by();

    for (const api_call& call : region.log().calls()) {
      const auto status = static_cast<cudaError_t>(call.launch_error);
      if (status != cudaSuccess) fail(status, call.name + " was rejected: " + describe(status));
    }
    watched.launches = region.log().facts();
  }
  if (record.gated && !record.traced) {
    const auto plan = plan_calibration({}, true, flush_mode::none, 1);
    record.empty_time =
        thresholds::empty_share * device_timing::current().overhead(plan).time - gpu.timer_tick();
  }
  return watched;
}

observed_call interpret(const watched_call& watched, cudaStream_t timed_on) {
  observed_call call = classify(watched.record);
  const launch_facts& launches = watched.launches;
  call.overlaps_previous = launches.first_may_overlap;
  call.slow_hand_over |=
      launches.first_kernel && argument_bytes(launches.first_kernel) > large_arguments;
  // A null stream is one of the default streams, which the rehearsal tries anyway.
  if (launches.streams.size() == 1 && *launches.streams.begin() &&
      *launches.streams.begin() != timed_on) {
    call.only_stream = *launches.streams.begin();
  }
  // A library such as cuFFT compiles its own kernels and launches them through the driver, and the
  // user has no say in their architecture.
  for (CUfunction kernel : launches.runtime_kernels) {
    if (const auto built = architecture_of(kernel)) {
      call.oldest_architecture = std::min(*built, call.oldest_architecture.value_or(*built));
    }
  }
  return call;
}

}  // namespace bench::detail
