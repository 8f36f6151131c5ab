#include "cuda/device.hpp"

#include "cuda/hand_over.hpp"
#include "cuda/inspect.hpp"
#include "cuda/layout.hpp"
#include "cuda/memory/case_memory.hpp"
#include "cuda/observe.hpp"
#include "cuda/runtime/device_limits.hpp"
#include "cuda/timing/cuda_reference_kernels.hpp"
#include "cuda/tracing/tracer.hpp"
#include "model/failure.hpp"
#include "model/format.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <cuda_profiler_api.h>

#include <algorithm>

namespace bench::detail {
namespace {

/// Synchronising an idle device takes under a microsecond. After a long wait the host's caches are
/// cold and it takes longer, so the allowance grows with the sample.
constexpr std::chrono::microseconds drained_within{15};
constexpr double drained_within_share = 0.002;

class cuda_case_resources final : public case_resources {
 public:
  cuda_case_resources(device_timing& timing, std::uint64_t layout_seed, int& open_cases)
      : timing_{timing},
        open_cases_{open_cases},
        held_{new held{{}, {}, case_memory{timing.stream()}}} {
    if (layout_seed != 0 && !timing.serialised_by()) held_->layout.emplace(timing, layout_seed);
    ++open_cases_;
  }
  ~cuda_case_resources() override {
    --open_cases_;
    tracer::instance().listen_to_other_threads(false);
    // After a reset these handles are gone, and must not be touched.
    if (!timing_.context().alive()) static_cast<void>(held_.release());
  }

  cudaStream_t stream() override {
    return held_->layout ? held_->layout->stream() : timing_.stream();
  }
  std::pmr::memory_resource* memory_resource(cudaStream_t ordered_on) override {
    return held_->memory.resource(ordered_on);
  }
  std::optional<memory_use> take_memory_use() override { return held_->memory.take_use(); }

 private:
  struct held {
    saved_device_limits limits;
    std::optional<shifted_layout> layout;
    case_memory memory;
  };

  device_timing& timing_;
  int& open_cases_;
  std::unique_ptr<held> held_;
};

}  // namespace

std::vector<warning> cuda_device::lost_checks() const {
  std::vector<warning> lost;
  if (const auto& cause = tracer::instance().trouble())
    lost.push_back(warnings::no_tracing(*cause));
  if (const auto& cause = sensors_->trouble()) lost.push_back(warnings::no_sensors(*cause));
  return lost;
}

std::vector<cudaStream_t> cuda_device::default_streams() const {
  // The legacy stream comes last, because it waits for every blocking stream, and they for it.
  return {cudaStreamPerThread, cudaStreamLegacy};
}

std::unique_ptr<case_resources> cuda_device::begin_case(const case_needs& needs) {
  sensors_->read_ahead();
  tracer::instance().start_afresh();
  if (needs.flush) timing_.l2().reserve(timing_.stream());
  tracer::instance().forget_other_threads();
  timing_.l2().reset_persisting_lines();
  auto resources = std::make_unique<cuda_case_resources>(timing_, needs.layout_seed, open_cases_);
  // Streams are used again, so this one may have an access policy or a priority from another case.
  // A case that is still open keeps them.
  if (open_cases_ == 1) {
    check(cudaStreamCopyAttributes(resources->stream(), pristine_stream_.get()),
          "resetting the stream");
  }
  return resources;
}

void cuda_device::synchronize() {
  timing_.context().throw_if_reset();
  const cudaError_t pending = cudaGetLastError();
  if (const cudaError_t fault = cudaDeviceSynchronize(); fault != cudaSuccess) {
    fail(fault, "the device faulted: " + describe(fault));
  }
  if (pending != cudaSuccess) fail(pending, "a launch or CUDA call failed: " + describe(pending));

  if (const int current = current_ordinal(); current != info_.id) {
    throw error{format(
        "the benchmark left device {} current, and is timed on device {}; choose with --devices",
        current, info_.id)};
  }
}

device_health cuda_device::recover() noexcept {
  if (!alive()) return device_health::lost;
  timing_.shared_gate().open();
  timing_.shared_gate().arm(thresholds::longest_gate);
  const cudaError_t pending = cudaGetLastError();
  const bool usable =
      cudaSetDevice(info_.id) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
  cudaGetLastError();
  if (!usable) return device_health::lost;
  return pending == cudaErrorMemoryAllocation ? device_health::out_of_memory : device_health::good;
}

void cuda_device::flush(cudaStream_t stream, const settings& config) {
  timing_.l2().sweep(stream, config.flush, config.keep_persisting_l2);
}

observed_call cuda_device::observe(workload& work, gate_timeout timeout, std::size_t calls) {
  return interpret(watch(*this, work, timeout, calls), work.stream());
}

observed_call cuda_device::glance(workload& work) {
  struct clocked_region final : timer {
    clocked_region(device_timing& t, cudaStream_t s) : timing{t}, stream{s} {}
    void start() override {
      started = std::chrono::steady_clock::now();
      timing.record_start(stream);
    }
    void stop() override {
      timing.record_stop(stream);
      seen.host_time = std::chrono::steady_clock::now() - started;
    }
    device_timing& timing;
    cudaStream_t stream;
    std::chrono::steady_clock::time_point started;
    observed_call seen;
  } region{timing_, work.stream()};
  work.run(region, 1);
  synchronize();
  region.seen.gpu_time = timing_.elapsed(work.stream());
  return region.seen;
}

std::optional<timer_overhead> cuda_device::hand_over(workload& work, const backend_traits& traits,
                                                     gate_timeout timeout) {
  return measure_hand_over(*this, work, traits, timeout);
}

void cuda_device::listen_to_other_threads(bool on) {
  tracer::instance().listen_to_other_threads(on);
}

void cuda_device::allow_other_threads(bool on) noexcept {
  tracer::instance().allow_other_threads(on);
}

bool cuda_device::heard_other_threads() const { return tracer::instance().heard_other_threads(); }

void cuda_device::begin_sample(gate_timeout timeout) {
  timing_.shared_gate().arm(timeout);
  sample_began_ = std::chrono::steady_clock::now();
  work_left_ = false;
}

void cuda_device::drain(cudaStream_t stream) {
  cudaStreamSynchronize(stream);  // An error stays pending, and `synchronize` reports it.
  note_work_left();
}

void cuda_device::note_work_left() {
  const auto time_to_synchronize = [&] {
    const auto start = std::chrono::steady_clock::now();
    synchronize();
    return seconds{std::chrono::steady_clock::now() - start};
  };
  const seconds allowance = std::max<seconds>(
      drained_within, drained_within_share * (std::chrono::steady_clock::now() - sample_began_));
  // The second wait, on a device that is surely idle, shows how slow the host itself is just now.
  const seconds wait = time_to_synchronize();
  work_left_ |= wait > allowance && wait > allowance + 2 * time_to_synchronize();
}

sample_conditions cuda_device::end_sample() {
  note_work_left();
  sample_conditions seen = timing_.shared_gate().conditions();
  seen.work_left = work_left_;
  timing_.shared_gate().arm(thresholds::longest_gate);
  return seen;
}

void cuda_device::profile(workload& work) {
  struct profiled_region final : timer {
    explicit profiled_region(workload& w) : work{w} {}
    void start() override { check(cudaProfilerStart(), "starting the profiler"); }
    void stop() override {
      work.synchronize();
      check(cudaProfilerStop(), "stopping the profiler");
    }
    workload& work;
  } region{work};
  work.run(region, 1);
}

call_evidence cuda_device::inspect(workload& work, gate_timeout timeout, bool flushed) {
  return inspect_call(*this, work, timeout, flushed);
}

std::unique_ptr<reference_kernels> cuda_device::open_reference_kernels() {
  return std::make_unique<cuda_reference_kernels>(timing_);
}

std::optional<double> cuda_device::sm_clock_mhz() {
  begin_sample(std::nullopt);
  timing_.shared_gate().shut(timing_.stream());
  return end_sample().sm_clock_mhz;
}

std::future<std::optional<energy_step>> cuda_device::next_energy_step() {
  return std::async(std::launch::async,
                    [sensors = sensors_] { return sensors->next_energy_step(); });
}

}  // namespace bench::detail
