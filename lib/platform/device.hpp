#pragma once

#include "model/document.hpp"
#include "platform/clock_watch.hpp"
#include "platform/observer.hpp"
#include "platform/reference_kernels.hpp"

#include <bench/backend.hpp>
#include <bench/state.hpp>

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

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

  /// The stream that a benchmark is given unless it brings its own.
  virtual cudaStream_t stream() = 0;
  /// Puts the library's own kernels on this stream. Changing between streams would leave the
  /// context slower for good, and so a program that uses only one.
  virtual void work_on(cudaStream_t /*stream*/) {}
  virtual std::pmr::memory_resource* memory_resource(cudaStream_t ordered_on) = 0;
  /// The use of the memory resources since the last call; none if they were never asked for.
  virtual std::optional<memory_use> take_memory_use() = 0;
};

struct energy_step {
  double joules;
  seconds at;  ///< on a steady clock
};

/// What tracing has shown of a runtime that launches on a stream of its own, as JAX's does.
struct known_runtime {
  cudaStream_t stream = nullptr;
  /// What the event that it records after each call adds. Until measured, that may be anything.
  timer_overhead hand_over{{}, thresholds::longest_hand_over};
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

  virtual sample_control& control() = 0;
  virtual detail::observer& observer() = 0;

  virtual std::unique_ptr<case_resources> begin_case(const case_needs& needs) = 0;
  /// Waits for all work, and throws the error that a launch or a kernel left, if any.
  virtual void synchronize() = 0;
  /// Opens the gate, waits for all work, and forgets a pending error.
  virtual device_health recover() noexcept = 0;

  virtual void flush(cudaStream_t stream, const settings& config) = 0;
  /// Makes one call of the body between profiler start and stop.
  virtual void profile(workload& work) = 0;
  /// Costs nothing until they are used. Null if the device has none.
  virtual std::unique_ptr<reference_kernels> open_reference_kernels() { return nullptr; }

  virtual std::optional<double> sm_clock_mhz() = 0;
  [[nodiscard]] virtual std::optional<double> max_sm_clock_mhz() const = 0;
  /// The reading is at most a fifth of a second old.
  virtual telemetry read_telemetry() = 0;
  /// Watches the board's energy counter, without holding up the caller, until it next advances:
  /// every 20 to 100 ms, and only then is it current. None if it cannot be read.
  virtual std::future<std::optional<energy_step>> next_energy_step() = 0;

  clock_watch& clocks() { return clocks_; }
  reference_cache& reference_times() { return reference_times_; }
  std::map<std::size_t, known_runtime>& known_runtimes() { return known_runtimes_; }

 private:
  clock_watch clocks_;
  reference_cache reference_times_;
  std::map<std::size_t, known_runtime> known_runtimes_;
};

}  // namespace bench::detail
