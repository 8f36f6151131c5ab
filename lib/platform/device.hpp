#pragma once

#include "model/document.hpp"
#include "platform/clock_watch.hpp"
#include "platform/evidence.hpp"
#include "platform/profile.hpp"
#include "platform/reference_kernels.hpp"

#include <bench/backend.hpp>
#include <bench/state.hpp>

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// How long the gate may hold the stream. Without a time-out it does not hold it at all.
using gate_timeout = std::optional<seconds>;

/// What happened around one sample.
struct sample_conditions {
  bool gated = false;
  bool gate_expired = false;
  bool work_left = false;  ///< the device was still busy when the sampler had finished waiting
  std::optional<double> sm_clock_mhz;
};

/// What one watched call of a body did. Without tracing only the first five are known.
struct observed_call {
  seconds host_time{};  ///< to queue the work
  seconds gpu_time{};   ///< while any of it ran
  bool traced = false;
  bool gate_expired = false;
  std::optional<stray_work> stray;

  std::size_t operations = 0;
  std::optional<std::string> blocking_call;  ///< the CUDA call that waited for the GPU
  bool queue_full = false;                   ///< ...because it could queue no more
  std::size_t on_stream = 0;  ///< how many of the operations ran on the workload's stream
  bool hidden_work = false;   ///< the stream was held up by something that tracing does not record
  bool only_graphs = false;
  bool overlaps_previous = false;
  bool slow_hand_over = false;
  bool host_copy_at_end = false;
  std::optional<cudaStream_t> only_stream;  ///< the lasting stream that all its work was queued on
  std::vector<std::pair<std::string, nanoseconds>> durations;  ///< each operation's, with its name
  std::optional<int> oldest_architecture;  ///< that a kernel was compiled for: 90 is sm_90

  [[nodiscard]] bool queued_nothing() const { return traced && operations == 0 && !hidden_work; }
};

struct telemetry {
  std::optional<double> temperature_c;
  std::optional<std::vector<std::string>> throttle_reasons;
  bool slowed = false;  ///< one of the reasons is power or heat
  bool shared = false;  ///< another process has a context on this GPU
};

struct case_needs {
  bool flush = false;
  /// Unless this is zero, it chooses a stream, and moves the case's data and graphs in memory.
  std::uint64_t layout_seed = 0;
};

enum class device_health {
  good,
  out_of_memory,  ///< usable, but the last CUDA call that failed ran out of memory
  lost,           ///< the context is poisoned for good
};

/// What one case borrows from a device. Nothing that a benchmark does to these reaches the next.
class case_resources {
 public:
  virtual ~case_resources() = default;

  virtual cudaStream_t stream() = 0;
  virtual std::pmr::memory_resource* memory_resource(cudaStream_t ordered_on) = 0;
  /// The use of the memory resources since the last call; none if they were never asked for.
  virtual std::optional<memory_use> take_memory_use() = 0;
};

struct energy_step {
  double joules;
  seconds at;  ///< on a steady clock
};

/// One GPU, as the scheduler sees it. CUDA errors are thrown as `error`.
class device {
 public:
  virtual ~device() = default;

  [[nodiscard]] virtual const device_info& info() const = 0;
  /// Why nothing can be gated in this process, if so: a tool that serialises launches.
  [[nodiscard]] virtual std::optional<std::string> serialised_by() const = 0;
  /// One warning for each library whose absence costs a check.
  [[nodiscard]] virtual std::vector<warning> lost_checks() const = 0;
  /// Other streams to put the timer on, best first, for a body that uses a default stream.
  [[nodiscard]] virtual std::vector<cudaStream_t> default_streams() const = 0;

  virtual std::unique_ptr<case_resources> begin_case(const case_needs& needs) = 0;
  /// Waits for all work, and throws the error that a launch or a kernel left, if any.
  virtual void synchronize() = 0;
  /// Opens the gate, waits for all work, and forgets a pending error.
  virtual device_health recover() noexcept = 0;

  virtual void flush(cudaStream_t stream, const settings& config) = 0;
  /// Makes some calls of the body, usually one, and reports what they did together.
  virtual observed_call observe(workload& work, gate_timeout gate, std::size_t calls) = 0;
  /// Makes one ungated call without tracing it, which takes a tenth of the time.
  virtual observed_call glance(workload& work) { return observe(work, std::nullopt, 1); }
  /// What this body's events add to its time beyond what they add to a plain kernel's.
  virtual std::optional<timer_overhead> hand_over(workload& /*work*/,
                                                  const backend_traits& /*traits*/,
                                                  gate_timeout /*gate*/) {
    return std::nullopt;
  }
  /// Queues this many empty kernels.
  virtual void shift_launch_phase(cudaStream_t /*stream*/, std::size_t /*launches*/) {}
  /// These two surround every sample.
  virtual void begin_sample(gate_timeout gate) = 0;
  virtual sample_conditions end_sample() = 0;
  /// Waits for the stream and then the device. Work that outlasts the stream counts as left.
  virtual void drain(cudaStream_t stream) = 0;
  /// Makes one call of the body between profiler start and stop.
  virtual void profile(workload& work) = 0;
  /// Makes further calls of the body, to trace and to count them.
  virtual call_evidence inspect(workload& /*work*/, gate_timeout /*gate*/, bool /*flushed*/) {
    throw error{"this device cannot trace"};
  }
  /// Costs nothing until they are used. Null if the device has none.
  virtual std::unique_ptr<reference_kernels> open_reference_kernels() { return nullptr; }

  /// Starts or stops listening for work that other threads queue. Listening slows the host's CUDA
  /// calls a little, so it must be off while host time is being measured.
  virtual void listen_to_other_threads(bool /*on*/) {}
  /// While this is on, what other threads queue is taken for a part of the body's call.
  virtual void allow_other_threads(bool /*on*/) noexcept {}
  /// Whether any were heard in this case.
  [[nodiscard]] virtual bool heard_other_threads() const { return false; }

  /// The step of the GPU's timer, or zero if it is unknown.
  [[nodiscard]] virtual nanoseconds timer_tick() const { return {}; }
  virtual std::optional<double> sm_clock_mhz() = 0;
  [[nodiscard]] virtual std::optional<double> max_sm_clock_mhz() const = 0;
  /// The reading is at most a fifth of a second old.
  virtual telemetry read_telemetry() = 0;
  /// Watches the board's energy counter, without holding up the caller, until it next advances:
  /// every 20 to 100 ms, and only then is it current. None if it cannot be read.
  virtual std::future<std::optional<energy_step>> next_energy_step() = 0;

  clock_watch& clocks() { return clocks_; }
  reference_cache& reference_times() { return reference_times_; }

 private:
  clock_watch clocks_;
  reference_cache reference_times_;
};

}  // namespace bench::detail
