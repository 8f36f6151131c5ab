#include "common/cuda_device.hpp"

#include "common/memory.hpp"
#include "common/nvml.hpp"
#include "common/observe.hpp"
#include "common/tools.hpp"
#include "schedule/warnings.hpp"

#include <cuda_profiler_api.h>

#include <algorithm>
#include <chrono>

namespace bench::detail {
namespace {

using namespace std::chrono_literals;

/// Synchronising an idle device takes under a microsecond, or longer once a long wait has let the
/// host's caches go cold.
constexpr seconds drained_within = 15us;
constexpr double drained_within_share = 0.002;

}  // namespace

cuda_device::cuda_device(device_info info, const maybe<tracer>& tracing, maybe<gpu_monitor> monitor)
    : info_{std::move(info)}, tracing_{tracing}, monitor_{std::move(monitor)} {
  void* buffer = nullptr;
  check(cudaMalloc(&buffer, sweep_bytes_), "allocating the L2 flush buffer");
  sweep_buffer_.reset(buffer);

  int persisting_bytes = 0;
  check(cudaDeviceGetAttribute(&persisting_bytes, cudaDevAttrMaxPersistingL2CacheSize, info_.id),
        "reading the device's properties");
  has_persisting_l2_ = persisting_bytes > 0;

  // Zero the buffer, and load our kernels now: loading one behind a shut gate would wait for it.
  sweep_l2(own_stream(), flush_mode::dirty);
  serialised_by_ = find_serialiser();
  if (serialised_by_) {
    gate_.disable();
  } else {
    sweep_l2(own_stream(), flush_mode::clean);
    check(kernels::probe(own_stream()), "loading the library's kernels");
  }
  check(cudaStreamSynchronize(own_stream()), "loading the library's kernels");
}

std::optional<std::string> cuda_device::find_serialiser() {
  if (const auto tool = find_attached_tool(); tool && tool->serialises) return tool->name;

  // Where launches block, the gate's own launch returns only once it has timed out.
  for (int attempt = 0; attempt < 3; ++attempt) {
    gate_.arm(10ms);
    gate_.shut(own_stream());
    const bool blocked = gate_.expired();
    gate_.open();
    gate_.arm(longest_gate);
    if (!blocked) return std::nullopt;
  }
  return "CUDA_LAUNCH_BLOCKING=1 (or a debugger)";
}

std::vector<warning> cuda_device::lost_checks() const {
  std::vector<warning> lost;
  if (!tracing_.value) {
    lost.push_back(warnings::checks_lost(
        tracing_.cause,
        "the checks for brief or early work on other streams and for unreported launch errors, and "
        "the names of calls and kernels in messages"));
  }
  if (!monitor_.value) {
    lost.push_back(warnings::checks_lost(
        monitor_.cause, "throttle reasons, power, temperature and the check for other processes"));
  }
  return lost;
}

std::vector<cudaStream_t> cuda_device::default_streams() const {
  // The legacy stream waits for every blocking stream, and they for it.
  return {cudaStreamPerThread, cudaStreamLegacy};
}

std::unique_ptr<case_resources> cuda_device::begin_case() {
  if (monitor_.value) monitor_.value->read_ahead();
  // An event pair's overhead differs from stream to stream, so cases get the one that is
  // calibrated, less any access policy or priority that the last case gave it.
  check(cudaStreamCopyAttributes(own_stream(), pristine_stream_.get()), "resetting the stream");
  reset_persisting_l2();
  return make_case_resources(own_stream());
}

void cuda_device::synchronize() {
  const cudaError_t pending = cudaGetLastError();
  if (const cudaError_t fault = cudaDeviceSynchronize(); fault != cudaSuccess) {
    throw error{"the device faulted: " + describe(fault)};
  }
  if (pending != cudaSuccess) throw error{"a launch or CUDA call failed: " + describe(pending)};

  int current = 0;
  check(cudaGetDevice(&current), "finding the current device");
  if (current != info_.id) {
    throw error{"the benchmark left device " + std::to_string(current) +
                " current, and is timed on device " + std::to_string(info_.id) +
                "; choose with --devices"};
  }
}

bool cuda_device::recover() noexcept {
  gate_.open();
  gate_.arm(longest_gate);
  const bool usable =
      cudaSetDevice(info_.id) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
  cudaGetLastError();
  return usable;
}

void cuda_device::sweep_l2(cudaStream_t stream, flush_mode mode) {
  if (mode == flush_mode::clean) {
    check(
        kernels::read_sweep(sweep_buffer_.get(), sweep_bytes_, info_.sm_count.value_or(1), stream),
        "flushing L2");
  } else if (mode == flush_mode::dirty) {
    check(cudaMemsetAsync(sweep_buffer_.get(), 0, sweep_bytes_, stream), "flushing L2");
  }
}

void cuda_device::flush(cudaStream_t stream, const settings& how) {
  if (how.flush != flush_mode::none && !how.keep_persisting_l2) reset_persisting_l2();
  sweep_l2(stream, how.flush);
}

void cuda_device::reset_persisting_l2() const {
  if (has_persisting_l2_) check(cudaCtxResetPersistingL2Cache(), "resetting persisting L2 lines");
}

observed_call cuda_device::observe(workload& work, gate_timeout timeout) {
  return tracing_.value ? observe_traced(*this, work, timeout)
                        : observe_untraced(*this, work, timeout);
}

void cuda_device::begin_sample(gate_timeout timeout) {
  gate_.arm(timeout);
  sample_began_ = std::chrono::steady_clock::now();
  work_left_ = false;
}

void cuda_device::drain(cudaStream_t stream) {
  cudaStreamSynchronize(stream);  // an error is still there for `synchronize`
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
  sample_conditions seen = gate_.conditions();
  seen.work_left = work_left_;
  gate_.arm(longest_gate);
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
  gate_.shut(own_stream());
  return end_sample().sm_clock_mhz;
}

std::optional<double> cuda_device::max_sm_clock_mhz() const {
  return monitor_.value ? monitor_.value->max_sm_clock_mhz() : std::nullopt;
}

telemetry cuda_device::read_telemetry() {
  return monitor_.value ? monitor_.value->read() : telemetry{};
}

std::future<std::optional<energy_step>> cuda_device::next_energy_step() {
  return std::async(std::launch::async, [monitor = monitor_.value] {
    return monitor ? monitor->next_energy_step() : std::nullopt;
  });
}

}  // namespace bench::detail
