#pragma once

#include "observe/case_workload.hpp"
#include "sample/batch_tuner.hpp"
#include "sample/sample_guard.hpp"
#include "sample/side_samples.hpp"

#include <memory>
#include <optional>
#include <utility>

namespace bench::detail {

/// One trustworthy sample.
struct reading {
  double ns = 0;  ///< per call, less the timer's overhead
  std::optional<double> sm_clock_mhz;
  std::size_t launch = 0;        ///< see `sample_conditions`
  std::vector<double> ranks_ns;  ///< each rank's own, if there are ranks
};

/// Thrown when a sample goes wrong for a body that has not been rehearsed.
struct needs_rehearsal {};

/// Gives the readings of one body under one backend. Every policy takes its samples from here.
class sample_source {
 public:
  /// Throws if the backend would give a wrong time for this body. `ctx` must outlive this.
  sample_source(const context& ctx, case_workload& work, backend& chosen);

  /// Calls the body for as long as the settings ask, untimed.
  void warm_up();
  /// Chooses the batch size from pilot samples. A pilot that was slow, or any if `keep_pilot` is
  /// set, becomes the first reading unless the batch then grows.
  void tune(bool keep_pilot = false);
  /// Chooses the method again, after a late rehearsal. Returns true if it has changed, and then the
  /// source must be tuned again. Throws as the constructor does.
  bool follow_profile();
  /// Returns none if the sample had to be dropped.
  std::optional<reading> take();
  /// True, once, after the batch or the gate has changed. Earlier readings are then not comparable.
  bool method_changed() { return std::exchange(changed_, false); }
  void count_discarded() { ++discarded_; }

  /// Makes calls that nothing times, and waits for them.
  void load(std::size_t calls);
  /// Gives the body back the caches that another body has used, unless it is to find them cold.
  void rewarm();
  void shift_launch_phase(std::size_t launches);

  [[nodiscard]] case_workload& work() const { return *work_; }
  [[nodiscard]] std::size_t batch() const { return batch_.size(); }
  [[nodiscard]] std::size_t calls_per_sample() const {
    return (method_.differenced ? 3 : 1) * batch();
  }
  [[nodiscard]] nanoseconds call_time() const { return batch_.call_time(); }
  [[nodiscard]] bool gated() const { return method_.gated; }
  /// A GPU backend that has to do without the gate.
  [[nodiscard]] bool ungated() const { return !method_.host_timed && !method_.gated; }
  /// Half-widths below this are not worth sampling for.
  [[nodiscard]] nanoseconds precision_floor() const;
  /// The calibration's share of the interval, per call.
  [[nodiscard]] double systematic_ns() const;

  /// The timer's step, per call.
  [[nodiscard]] double tick_ns() const;
  /// How far the timer and the launch phase alone may move a reading.
  [[nodiscard]] double resolution_ns() const;

  /// Adds the method and its warnings to a result that has its times.
  void describe(result& r);
  /// These add what the backend and the tracer know besides, which may take further calls.
  void annotate(result& r);
  void add_busy_time(result& r) { r.busy_ns = measure_busy_time(body(), *r.time_ns); }

 private:
  [[nodiscard]] sample_plan plan() const;
  [[nodiscard]] timed_body body() const { return {*context_, *work_, *sampler_, plan(), flushed_}; }
  [[nodiscard]] method choose() const;
  void look_for_overlap(nanoseconds alone);
  [[nodiscard]] bool minds_tracer() const;
  std::optional<reading> sample();
  [[nodiscard]] bool is_suspect(const sample_conditions& seen, nanoseconds raw) const;
  void act_on(sample_guard::action action, const sample_conditions& seen);
  void find_cause(const sample_conditions& seen);
  void recalibrate();

  const context* context_;
  case_workload* work_;
  backend* backend_;
  cudaStream_t stream_;
  bool flushed_;
  method method_;
  batch_tuner batch_;
  sample_guard guard_;
  std::unique_ptr<sampler> sampler_;

  seconds opened_at_;
  std::optional<timer_overhead> overhead_;
  std::optional<timer_overhead> hand_over_;
  std::optional<reading> kept_pilot_;
  std::size_t discarded_ = 0;
  std::size_t largest_kept_batch_ = 0;
  std::size_t rewarmings_ = 0;
  bool overlaps_ = false;  ///< as its own times show
  bool changed_ = false;
  bool last_was_gated_ = false;
};

}  // namespace bench::detail
