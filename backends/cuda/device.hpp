#pragma once

#include "cuda/sensors/nvml.hpp"
#include "cuda/timing/device_timing.hpp"
#include "platform/device.hpp"

namespace bench::detail {

/// One real GPU. It joins the platform's parts into what the scheduler asks of a device.
class cuda_device final : public device {
 public:
  /// The device must be current.
  cuda_device(device_info info, std::shared_ptr<gpu_sensors> sensors)
      : info_{std::move(info)}, sensors_{std::move(sensors)} {}

  /// False once the device has been reset.
  [[nodiscard]] bool alive() const { return timing_.context().alive(); }

  [[nodiscard]] const device_info& info() const override { return info_; }
  [[nodiscard]] std::optional<std::string> serialised_by() const override {
    return timing_.serialised_by();
  }
  [[nodiscard]] std::vector<warning> lost_checks() const override;
  [[nodiscard]] std::vector<cudaStream_t> default_streams() const override;

  std::unique_ptr<case_resources> begin_case(const case_needs& needs) override;
  void synchronize() override;
  device_health recover() noexcept override;

  void flush(cudaStream_t stream, const settings& config) override;
  observed_call observe(workload& work, gate_timeout timeout, std::size_t calls) override;
  observed_call glance(workload& work) override;
  std::optional<timer_overhead> hand_over(workload& work, const backend_traits& traits,
                                          gate_timeout timeout) override;
  void shift_launch_phase(cudaStream_t stream, std::size_t launches) override {
    timing_.queue_empty_kernels(stream, launches);
  }
  void begin_sample(gate_timeout timeout) override;
  sample_conditions end_sample() override;
  void drain(cudaStream_t stream) override;
  void profile(workload& work) override;
  call_evidence inspect(workload& work, gate_timeout timeout, bool flushed) override;
  std::unique_ptr<reference_kernels> open_reference_kernels() override;

  void listen_to_other_threads(bool on) override;
  void allow_other_threads(bool on) noexcept override;
  [[nodiscard]] bool heard_other_threads() const override;

  [[nodiscard]] nanoseconds timer_tick() const override { return timing_.tick(); }
  std::optional<double> sm_clock_mhz() override;
  [[nodiscard]] std::optional<double> max_sm_clock_mhz() const override {
    return sensors_->max_sm_clock_mhz();
  }
  telemetry read_telemetry() override { return sensors_->read(); }
  std::future<std::optional<energy_step>> next_energy_step() override;

 private:
  void note_work_left();

  device_info info_;
  std::shared_ptr<gpu_sensors> sensors_;
  device_timing& timing_ = device_timing::current();
  owned_stream pristine_stream_ = make_stream();
  std::chrono::steady_clock::time_point sample_began_;
  bool work_left_ = false;
  int open_cases_ = 0;  ///< more than one if a benchmark or its body measures in its turn
};

}  // namespace bench::detail
