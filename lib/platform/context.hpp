#pragma once

#include "model/failure.hpp"
#include "platform/device.hpp"
#include "platform/machine.hpp"

#include <bench/settings.hpp>

#include <algorithm>
#include <string>

namespace bench::detail {

/// Where and how one job is measured.
struct context {
  machine& host;
  device* gpu;  ///< null for a `.cpu()` benchmark
  const settings& config;
  const cancellation* cancel;             ///< may be null
  std::optional<double> time_to_beat_ns;  ///< see `job::time_to_beat`
  bool competes = false;                  ///< see `job::competes`

  /// Differs from one measurement to the next, and repeats under a test's virtual clock.
  [[nodiscard]] std::size_t seed() const { return std::hash<double>{}(host.now().count()); }

  /// The half-width that the settings ask for.
  [[nodiscard]] nanoseconds precision_of(nanoseconds call) const {
    return std::max<nanoseconds>(config.precision_percent / 100 * call, config.precision_floor);
  }
  /// The same for a gated time whose launch phases are covered. If nobody relies on the default, it
  /// gives way to the precision on which processes agree.
  [[nodiscard]] nanoseconds enough_for(nanoseconds call, std::size_t batch = 1) const {
    const bool relied_on = competes || config.precision_percent != settings{}.precision_percent ||
                           config.precision_floor != settings{}.precision_floor;
    if (relied_on) return precision_of(call);
    const auto calls = static_cast<double>(batch);
    return std::max(precision_of(call),
                    thresholds::precision_between_processes(calls * call) / calls);
  }

  void throw_if_cancelled() const {
    if (cancel) cancel->throw_if_requested();
  }
};

/// Describes the exception that is being handled, and makes the device usable again if it can. What
/// the device has to say decides the cause, since a benchmark may throw anything for a CUDA error.
inline rejection diagnose(const context& ctx) {
  rejection why = current_rejection();
  const device_health health = ctx.gpu ? ctx.gpu->recover() : device_health::good;
  if (ctx.gpu && why.cause == failure_cause::tracing && ctx.gpu->observer().heard_other_threads()) {
    why.message += ", while another thread was queueing GPU work";
  }
  if (health == device_health::lost) return failed(failure_cause::device_lost, why.message);
  if (health == device_health::out_of_memory && why.cause == failure_cause::benchmark) {
    why.cause = failure_cause::out_of_memory;
  }
  return why;
}

/// Whether nothing more can be measured in this case.
inline bool ends_case(const rejection& why) {
  return why.cause == failure_cause::device_lost || why.cause == failure_cause::cancelled ||
         why.cause == failure_cause::rank;
}

/// A range in the library's NVTX domain. Never open one inside a stream capture.
class scoped_range {
 public:
  scoped_range(machine& m, const std::string& name) : machine_{m} { m.push_range(name); }
  scoped_range(const scoped_range&) = delete;
  scoped_range& operator=(const scoped_range&) = delete;
  ~scoped_range() { machine_.pop_range(); }

 private:
  machine& machine_;
};

}  // namespace bench::detail
