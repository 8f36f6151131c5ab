#include "cuda/device.hpp"

#include "cuda/memory/case_memory.hpp"
#include "cuda/observe.hpp"
#include "cuda/tracing/tracer.hpp"
#include "model/failure.hpp"
#include "model/format.hpp"
#include "schedule/thresholds.hpp"
#include "schedule/warnings.hpp"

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
  explicit cuda_case_resources(cudaStream_t stream) : stream_{stream}, memory_{stream} {}

  cudaStream_t stream() override { return stream_; }
  std::pmr::memory_resource* memory_resource(cudaStream_t ordered_on) override {
    return memory_.resource(ordered_on);
  }
  std::optional<memory_use> take_memory_use() override { return memory_.take_use(); }

 private:
  cudaStream_t stream_;
  case_memory memory_;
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
  // An event pair's overhead differs from stream to stream, so a case gets the one that is
  // calibrated, without any access policy or priority that the last case gave it.
  check(cudaStreamCopyAttributes(timing_.stream(), pristine_stream_.get()), "resetting the stream");
  timing_.l2().reset_persisting_lines();
  return std::make_unique<cuda_case_resources>(timing_.stream());
}

void cuda_device::synchronize() {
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
  if (config.flush != flush_mode::none && !config.keep_persisting_l2) {
    timing_.l2().reset_persisting_lines();
  }
  timing_.l2().sweep(stream, config.flush);
}

observed_call cuda_device::observe(workload& work, gate_timeout timeout, std::size_t calls) {
  const watched_call watched = watch(*this, work, timeout, calls);
  observed_call call = classify(watched.record);
  call.oldest_architecture = watched.oldest_architecture;
  return call;
}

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
  const auto start = std::chrono::steady_clock::now();
  synchronize();
  const auto wait = std::chrono::steady_clock::now() - start;
  work_left_ |=
      wait > std::max<seconds>(drained_within, drained_within_share * (start - sample_began_));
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
