#pragma once

#include <bench/arithmetic.hpp>
#include <bench/breakdown.hpp>
#include <bench/settings.hpp>
#include <bench/value.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bench {

enum class status { ok, skipped, unsupported, failed };
enum class stop_reason { precision, samples, rule, timeout, sustain, race };
enum class regime { rested, sustained };

/// Why a result is `failed`. Later releases may add causes.
enum class failure_cause {
  benchmark,      ///< the benchmark or a backend threw an exception, or misused the API
  check,          ///< the benchmark's check returned false or threw
  no_work,        ///< the body queued no GPU work
  stray_work,     ///< the body queued work on a stream that the timer does not cover
  cuda_error,     ///< a launch or another CUDA call failed
  out_of_memory,  ///< on the host or on the device
  device_lost,    ///< a fault or a reset made the device unusable in the measuring process
  tracing,        ///< the backend needs CUPTI, which is missing, taken or losing records
  no_device,      ///< there is no usable GPU, or setting it up failed
  crash,          ///< the measuring process ended
  timeout,        ///< the case outlasted `--case-timeout`
  cancelled,
  rank,  ///< one of several ranks failed by itself, or was lost
};

struct axis_value {
  std::string name;
  bench::value value;
};

struct warning {
  std::string code;  ///< stable; docs/troubleshooting.md lists them
  std::string message;
};

struct metric {
  std::string name;
  double value = 0;
  std::string unit;
};

/// An estimate and its 95% interval, which a single sample does not have.
struct interval {
  double estimate = 0;
  std::optional<double> ci_low;
  std::optional<double> ci_high;
};

/// Per call. The estimate is the figure that every table, export and verdict uses: a trimmed mean,
/// or the plain mean where slow calls recur. The other figures describe the samples.
struct timing : interval {
  double median = 0;
  double mean = 0;
  double min = 0;
  double max = 0;
  std::optional<double> stddev;
};

/// What a result's time is the time of.
enum class time_kind {
  gpu,   ///< the GPU's work; without the gate, also the host's part in queueing and awaiting it
  host,  ///< the call, by the host's clock
  busy,  ///< only the time that the GPU was busy, as `benchctl --time busy` judges it
};

/// The timer's own cost. `raw_ns - overhead_ns` is the estimate.
struct calibration {
  double raw_ns = 0;
  double overhead_ns = 0;     ///< per call
  double uncertainty_ns = 0;  ///< of the overhead, at 95%; part of the result's interval
};

/// What one call does, as the benchmark declared it.
struct work {
  std::optional<std::uint64_t> items;
  std::optional<std::uint64_t> bytes_read;
  std::optional<std::uint64_t> bytes_written;
  std::optional<double> flops;
  std::optional<bench::arithmetic> arithmetic;  ///< of `flops`
};

/// The state of the GPU while it was sampled.
struct conditions {
  std::optional<double> sm_clock_mhz;  ///< the median over the samples
  std::optional<double> power_w;
  std::optional<double> temperature_c;
  std::optional<double> energy_j;  ///< per call; only under sustained load
  std::optional<std::vector<std::string>> throttle_reasons;
};

/// One call's use of `state::memory_resource`.
struct memory_use {
  std::uint64_t allocations = 0;
  std::uint64_t peak_bytes = 0;
};

/// The first variant's time over this one's: above 1 is faster.
struct speedup : interval {
  std::string baseline;
};

enum class race_outcome {
  best,
  tied,    ///< it may be as quick as the best, to within the precision
  beaten,  ///< its time is only rough, and it may not have been checked
};

/// How a variant fared in `state::race`, or a case under `--race`.
struct race_standing {
  race_outcome outcome = race_outcome::beaten;
  std::vector<std::string> axes{"variant"};  ///< those on which its rivals differ from it
};

/// A result that several ranks measured in step. Its own time is the slowest's, sample by sample.
struct rank_times {
  std::size_t count = 0;
  std::vector<double> time_ns;  ///< each rank's own estimate
};

enum class limited_by { memory, compute, launch };

/// The least time in which the device could do the declared work, as this backend measures it.
struct limit {
  limited_by by = limited_by::launch;
  double time_ns = 0;  ///< the longest of the three times below
  double share = 0;    ///< `time_ns` over the result's estimate: 1 is at the limit

  double launch_ns = 0;              ///< of a kernel that does nothing
  std::optional<double> memory_ns;   ///< to move the declared bytes
  std::optional<double> compute_ns;  ///< to do the declared flops
};

/// Something that holds a call back, found under `settings::explain`.
struct finding {
  std::string code;    ///< stable; docs/tuning.md lists them
  std::string kernel;  ///< empty if it concerns the whole call
  std::string evidence;
  std::string remedy;
  double severity = 0;  ///< roughly, the share of the call's time that is at stake, 0 to 1
};

/// One case under one backend on one device. Only an `ok` result has times.
struct result {
  std::string id;
  std::string benchmark;
  std::vector<axis_value> axes;  ///< a variant's name is the last, under "variant"
  std::string backend;
  std::optional<int> device;
  bench::status status = bench::status::failed;
  std::optional<std::string> message;
  std::vector<warning> warnings;

  std::optional<timing> time_ns;
  std::optional<bench::time_kind> time_kind;
  bool slow_calls = false;                   ///< they recur, and so the estimate is the plain mean
  std::vector<double> samples_ns;            ///< in order, thinned evenly to `max_kept_samples`
  std::vector<double> samples_sm_clock_mhz;  ///< one for each of `samples_ns`, or none
  std::vector<double> passes_ns;             ///< each process's estimate, under `--repeat`
  std::size_t sample_count = 0;              ///< before thinning
  std::size_t discarded_samples = 0;
  std::size_t batch = 1;  ///< calls in one sample
  bool gated = false;
  bool isolated = false;  ///< a reset or a manual region made each call a sample by itself
  std::optional<stop_reason> stop;
  std::optional<bench::regime> regime;
  std::optional<bench::calibration> calibration;
  std::optional<bench::speedup> speedup;

  bench::work work;
  std::vector<metric> metrics;
  std::vector<metric> counters;
  std::optional<memory_use> memory;
  std::optional<call_breakdown> breakdown;
  bench::conditions conditions;
  bench::settings settings;
  double wall_s = 0;

  std::optional<failure_cause> cause;
  /// The kernels, copies and memsets that one call queues. Known only if it was traced.
  std::optional<std::size_t> operation_count;
  std::optional<race_standing> race;
  std::optional<std::string> barred_by;  ///< the code of a warning that keeps it from winning
  /// Only for GPU work that declares bytes or flops, and only if the device's peaks are known.
  std::optional<bench::limit> limit;
  bool explained = false;         ///< findings were looked for
  std::vector<finding> findings;  ///< gravest first
  /// How long the GPU works in one call. Only a time that includes the host's has this beside it.
  std::optional<interval> busy_ns;
  std::vector<double> busy_passes_ns;  ///< each process's estimate of that, under `--repeat`
  /// How long the host takes to queue one call of a GPU body. If that is longer than the GPU's
  /// time, a loop of such calls runs at the host's pace.
  std::optional<double> host_ns;
  std::optional<rank_times> ranks;

  static constexpr std::size_t max_kept_samples = 200;
};

}  // namespace bench
