#pragma once

#include "common/calibration.hpp"
#include "common/cuda.hpp"
#include "common/event_timer.hpp"
#include "common/gate.hpp"
#include "common/maybe.hpp"
#include "schedule/device.hpp"

namespace bench::detail {

class gpu_monitor;
class tracer;

/// One GPU and what the backends share on it, all allocated once.
class cuda_device final : public device {
 public:
  /// The calling thread's.
  static cuda_device& current();

  /// The device must be current.
  cuda_device(device_info info, const maybe<tracer>& tracing, maybe<gpu_monitor> monitor);

  gate& shared_gate() { return gate_; }
  timer_calibration& overheads() { return overheads_; }
  [[nodiscard]] const event_pair& events() const { return events_; }
  [[nodiscard]] cudaStream_t own_stream() const { return stream_.get(); }
  [[nodiscard]] const maybe<tracer>& tracing() const { return tracing_; }
  void sweep_l2(cudaStream_t stream, flush_mode mode);

  [[nodiscard]] const device_info& info() const override { return info_; }
  [[nodiscard]] std::optional<std::string> serialised_by() const override { return serialised_by_; }
  [[nodiscard]] std::vector<warning> lost_checks() const override;
  [[nodiscard]] std::vector<cudaStream_t> default_streams() const override;

  std::unique_ptr<case_resources> begin_case() override;
  void synchronize() override;
  bool recover() noexcept override;

  void flush(cudaStream_t stream, const settings& how) override;
  observed_call observe(workload& work, gate_timeout timeout) override;
  void begin_sample(gate_timeout timeout) override;
  sample_conditions end_sample() override;
  void drain(cudaStream_t stream) override;
  void profile(workload& work) override;

  std::optional<double> sm_clock_mhz() override;
  [[nodiscard]] std::optional<double> max_sm_clock_mhz() const override;
  telemetry read_telemetry() override;
  std::future<std::optional<energy_step>> next_energy_step() override;

 private:
  std::optional<std::string> find_serialiser();
  void note_work_left();
  void reset_persisting_l2() const;

  device_info info_;
  const maybe<tracer>& tracing_;
  maybe<gpu_monitor> monitor_;
  owned_stream stream_ = make_stream();
  owned_stream pristine_stream_ = make_stream();
  event_pair events_;
  gate gate_;
  timer_calibration overheads_{*this};
  /// Twice L2's size: after a sweep of just its size, some modified lines are still there.
  std::size_t sweep_bytes_ = 2 * info_.l2_bytes.value_or(0);
  device_buffer sweep_buffer_;
  std::chrono::steady_clock::time_point sample_began_;
  bool work_left_ = false;
  bool has_persisting_l2_ = false;
  std::optional<std::string> serialised_by_;
};

}  // namespace bench::detail
