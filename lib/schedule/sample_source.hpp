#pragma once

#include "schedule/subject.hpp"

#include <bench/backend.hpp>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace bench::detail {

/// One trustworthy sample.
struct reading {
  double ns = 0;  ///< per call, less the timer's overhead
  std::optional<double> sm_clock_mhz;
};

/// One body under one backend. Decides how it is sampled (gate, batch, overhead), drops samples
/// that went wrong, and changes method when too many do.
class sample_source {
 public:
  /// Throws if the backend would give a wrong time for this body.
  sample_source(const context& where, subject& work, backend& chosen);

  /// Chooses the batch size from pilot samples.
  void tune();
  /// Makes calls that nothing times, and waits for them.
  void load(std::size_t calls);
  /// Gives the body back the caches that another body has used, unless it is to find them cold.
  void rewarm();
  /// None if the sample had to be dropped.
  std::optional<reading> take();
  /// True, once, after a change of method: earlier readings are no longer comparable.
  bool method_changed() { return std::exchange(changed_, false); }
  void count_discarded() { ++discarded_; }

  /// Whether an exception that ended the sampling came from this source.
  [[nodiscard]] bool threw() const { return busy_; }
  /// Half-widths below this are not worth sampling for.
  [[nodiscard]] nanoseconds precision_floor() const;
  [[nodiscard]] subject& work() const { return *work_; }
  [[nodiscard]] std::size_t batch() const { return batch_; }
  /// A GPU backend that has to do without the gate.
  [[nodiscard]] bool ungated() const { return !traits_.host_timed && !use_gate_; }
  /// The calibration's share of the interval, per call.
  [[nodiscard]] double systematic_ns() const;

  /// Adds the method, its warnings and the backend's own findings to a result that has its times.
  void describe(result& r);

 private:
  void admit();
  void set_batch(std::size_t calls);
  [[nodiscard]] gate_timeout gate() const;
  [[nodiscard]] bool replayed() const { return traits_.captured && !work_->launches_graph(); }
  [[nodiscard]] std::size_t batch_for(nanoseconds call) const;
  bool outgrows_batch(nanoseconds call);
  void cover_rotation();
  std::optional<reading> sample();
  void on_gate_expired();
  void on_work_left();

  context context_;
  subject* work_;
  backend_traits traits_;
  std::unique_ptr<sampler> sampler_;
  std::vector<warning> warnings_;

  bool use_gate_ = false;
  bool check_drained_ = false;
  std::size_t batch_ = 1;
  std::size_t smallest_batch_ = 1;
  nanoseconds pilot_time_{};
  nanoseconds habitual_time_{};  ///< zero until several samples have suited the batch
  std::size_t suited_ = 0;
  std::optional<reading> spare_;  ///< a pilot too dear to throw away
  std::optional<timer_overhead> overhead_;
  bool changed_ = false;
  bool busy_ = false;
  bool last_was_gated_ = false;

  std::size_t attempts_ = 0;
  std::size_t discarded_ = 0;
  std::size_t undrained_ = 0;
  std::size_t expired_ = 0;
  std::size_t expired_in_a_row_ = 0;
  seconds lost_to_gate_{};
};

}  // namespace bench::detail
