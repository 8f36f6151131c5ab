#include "cuda/timing/device_timing.hpp"

#include "cuda/runtime/tools.hpp"
#include "cuda/timing/timed_region.hpp"
#include "model/format.hpp"
#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <map>
#include <mutex>

namespace bench::detail {
namespace {

using clock = std::chrono::steady_clock;

/// Synchronising an idle device takes under a microsecond. After a long wait the host's caches are
/// cold and it takes longer, so the allowance grows with the sample.
constexpr std::chrono::microseconds drained_within{15};
constexpr double drained_within_share = 0.002;

}  // namespace

device_timing& device_timing::current() {
  // These are never destroyed, because the CUDA runtime may have shut down by then, or a reset
  // may have destroyed what they own.
  static auto* const devices = new std::map<int, device_timing*>;
  static std::mutex mutex;
  const int ordinal = current_ordinal();
  const std::lock_guard lock{mutex};
  auto& known = (*devices)[ordinal];
  if (!known || !known->context().alive()) known = new device_timing{ordinal};
  return *known;
}

device_timing::device_timing(int ordinal) : ordinal_{ordinal}, l2_{ordinal} {
  check(kernels::load(), "loading the library's kernels");
}

void device_timing::try_out() {
  if (tried_) return;
  serialised_by_ = find_serialiser();
  if (serialised_by_) {
    gate_.disable();
  } else {
    tick_ = gate_.find_tick(stream_);
    std::vector<double> gaps_ns(16);
    for (double& ns : gaps_ns) ns = timed_region{*this, stream_}.time([] {}).count();
    event_gap_ = nanoseconds{trimmed_mean(gaps_ns)};
  }
  tried_ = true;
}

std::optional<std::string> device_timing::find_serialiser() {
  if (const auto tool = find_attached_tool(); tool && tool->serialises) return tool->name;

  // Where launches block, the gate's own launch returns only once it has timed out.
  for (std::size_t attempt = 0; attempt < thresholds::repeatedly; ++attempt) {
    gate_.arm(thresholds::shortest_gate);
    gate_.shut(stream_);
    const bool blocked = gate_.expired();
    gate_.open();
    gate_.arm(thresholds::longest_gate);
    if (!blocked) return std::nullopt;
  }
  return "CUDA_LAUNCH_BLOCKING=1 (or a debugger)";
}

cudaStream_t device_timing::spare_stream(std::size_t index) {
  while (spare_streams_.size() <= index) spare_streams_.push_back(make_stream());
  return spare_streams_[index].get();
}

void device_timing::synchronize() const {
  context().throw_if_reset();
  const cudaError_t pending = cudaGetLastError();
  if (const cudaError_t fault = cudaDeviceSynchronize(); fault != cudaSuccess) {
    fail(fault, "the device faulted: " + describe(fault));
  }
  if (pending != cudaSuccess) fail(pending, "a launch or CUDA call failed: " + describe(pending));

  if (const int current = current_ordinal(); current != ordinal_) {
    throw error{format(
        "the benchmark left device {} current, and is timed on device {}; choose with --devices",
        current, ordinal_)};
  }
}

void device_timing::shift_launch_phase(cudaStream_t stream, std::size_t launches) {
  for (; launches != 0; --launches) check(kernels::empty(stream), "shifting the launch phase");
}

void device_timing::begin_sample(const sample_plan& plan) {
  gate_.arm(plan.gate);
  plan_ = plan;
  seen_ = {};
  began_ = clock::now();
}

void device_timing::drain(cudaStream_t stream) {
  cudaStreamSynchronize(stream);  // An error stays pending, and `synchronize` reports it.
  wait_for_device();
}

/// Unless events have joined every stream, a slow wait is all that shows work on the others.
void device_timing::wait_for_device() {
  const auto time_to_synchronize = [&] {
    const auto start = clock::now();
    synchronize();
    return seconds{clock::now() - start};
  };
  const seconds allowance =
      std::max<seconds>(drained_within, drained_within_share * (clock::now() - began_));
  const seconds wait = time_to_synchronize();
  if (seen_.covered == reach::joins_all) return;
  // The second wait, on a device that is surely idle, shows how slow the host itself is just now.
  seen_.work_left |= wait > allowance && wait > allowance + 2 * time_to_synchronize();
}

sample_conditions device_timing::end_sample() {
  wait_for_device();
  sample_conditions seen = gate_.conditions();
  seen.work_left = seen_.work_left && !serialised_by_;
  seen.covered = seen_.covered;
  begin_sample({thresholds::longest_gate});
  return seen;
}

}  // namespace bench::detail

namespace bench {

stream_gate::stream_gate(cudaStream_t stream)
    : gate_{detail::device_timing::current().shared_gate()}, ticket_{gate_.shut(stream)} {}

void stream_gate::open() noexcept {
  if (gate_.context().alive()) gate_.open(ticket_);
}

bool stream_gate::expired() const noexcept { return gate_.expired(ticket_); }

}  // namespace bench
