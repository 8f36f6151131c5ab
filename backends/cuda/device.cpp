#include "cuda/device.hpp"

#include "cuda/memory/case_memory.hpp"
#include "cuda/runtime/device_limits.hpp"
#include "cuda/timing/cuda_reference_kernels.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <cuda_profiler_api.h>

#include <random>
#include <utility>

namespace bench::detail {
namespace {

/// A time depends a little on the stream, on where the data lies and on where a graph was put. A
/// fresh process repeats all three, so each pass of `--repeat` holds one of these while a case
/// runs.
struct shifted_layout {
  shifted_layout(device_timing& timing, std::uint64_t seed) {
    constexpr std::size_t choices = 32;
    std::mt19937_64 random{seed};
    const auto draw = [&] { return 1 + random() % choices; };
    stream = timing.spare_stream(draw() - 1);

    // The driver carves small allocations out of 2 MiB pages, and gives large ones pages of their
    // own.
    constexpr std::size_t page = 2 << 20;
    for (const std::size_t bytes : {draw() * page, draw() * page / choices / 2}) {
      void* address = nullptr;
      if (cudaMalloc(&address, bytes) != cudaSuccess) cudaGetLastError();
      spacers.emplace_back(address);
    }

    stream_capture capture{stream};
    for (std::size_t nodes = draw(); nodes != 0; --nodes)
      check(kernels::empty(stream), "capturing");
    graph_spacer = capture.finish();
    launch(graph_spacer, stream);
  }

  cudaStream_t stream;
  std::vector<device_buffer> spacers;
  graph_exec graph_spacer;
};

std::uint64_t graph_memory() {
  std::uint64_t bytes = 0;
  cudaDeviceGetGraphMemAttribute(current_ordinal(), cudaGraphMemAttrReservedMemCurrent, &bytes);
  return bytes;
}

class cuda_case_resources final : public case_resources {
 public:
  cuda_case_resources(device& gpu, device_timing& timing, std::uint64_t layout_seed,
                      int& open_cases)
      : gpu_{gpu},
        timing_{timing},
        open_cases_{open_cases},
        held_{new held{{}, {}, case_memory{timing.spare_stream(0)}}} {
    if (layout_seed != 0 && !timing.serialised_by()) held_->layout.emplace(timing, layout_seed);
    ++open_cases_;
  }
  ~cuda_case_resources() override {
    const bool outermost = --open_cases_ == 0;
    if (outermost) gpu_.observer().listen_to_other_threads(false);
    // After a reset these handles are gone, and must not be touched.
    if (!timing_.context().alive()) {
      static_cast<void>(held_.release());
      return;
    }
    timing_.work_on(outer_stream_);
    // CUDA keeps what the allocation nodes of our graphs have used.
    if (graph_memory() > graph_memory_) cudaDeviceGraphMemTrim(current_ordinal());
  }

  cudaStream_t stream() override {
    return held_->layout ? held_->layout->stream : timing_.spare_stream(0);
  }
  void work_on(cudaStream_t stream) override {
    timing_.work_on(stream);
    timing_.try_out();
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

  device& gpu_;
  device_timing& timing_;
  cudaStream_t outer_stream_ = timing_.stream();
  std::uint64_t graph_memory_ = graph_memory();
  int& open_cases_;
  std::unique_ptr<held> held_;
};

}  // namespace

std::vector<warning> cuda_device::lost_checks() const {
  std::vector<warning> lost;
  if (const auto cause = observer_.blindness()) lost.push_back(warnings::no_tracing(*cause));
  if (const auto& cause = sensors_->trouble()) lost.push_back(warnings::no_sensors(*cause));
  return lost;
}

// A context gets slower for good once it has changed between streams a dozen times. Sooner or later
// the set-ups of a suite do that, so it is done at once, and no time depends on a case's place.
void cuda_device::own_context() {
  if (observer_.in_worker()) return;
  observer_.own_process();
  timing_.work_on(timing_.spare_stream(0));
  timing_.try_out();
  for (std::size_t i = 0; i < 64 && !serialised_by(); ++i) {
    timing_.shift_launch_phase(timing_.spare_stream(i % 2), 1);
  }
  synchronize();
}

void cuda_device::release() noexcept {
  if (alive()) timing_.l2().release();
}

std::unique_ptr<case_resources> cuda_device::begin_case(const case_needs& needs) {
  sensors_->read_ahead();
  observer_.begin_case();
  if (needs.flush) timing_.l2().reserve();
  observer_.in_worker() ? timing_.l2().reset_persisting_lines() : timing_.calibrations().doubt();
  auto resources =
      std::make_unique<cuda_case_resources>(*this, timing_, needs.layout_seed, open_cases_);
  // Streams are used again, so this one may have an access policy or a priority from another case.
  // A case that is still open keeps them.
  if (open_cases_ == 1) {
    check(cudaStreamCopyAttributes(resources->stream(), pristine_stream_.get()),
          "resetting the stream");
  }
  return resources;
}

device_health cuda_device::recover() noexcept {
  if (!alive()) return device_health::lost;
  timing_.shared_gate().open();
  timing_.begin_sample({thresholds::longest_gate});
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

std::unique_ptr<reference_kernels> cuda_device::open_reference_kernels() {
  return std::make_unique<cuda_reference_kernels>(timing_);
}

std::optional<double> cuda_device::sm_clock_mhz() {
  timing_.begin_sample({});
  timing_.shared_gate().shut(timing_.stream());
  return timing_.end_sample().sm_clock_mhz;
}

std::future<std::optional<energy_step>> cuda_device::next_energy_step() {
  return std::async(std::launch::async,
                    [sensors = sensors_] { return sensors->next_energy_step(); });
}

}  // namespace bench::detail
