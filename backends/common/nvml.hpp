#pragma once

#include "common/maybe.hpp"
#include "common/shared_library.hpp"
#include "schedule/device.hpp"

#include <chrono>
#include <future>
#include <optional>
#include <string>

namespace bench::detail {

/// NVML, loaded and initialised. Some toolkits lack its header, so calls are declared where made.
class nvml {
 public:
  static maybe<nvml> load() { return maybe<nvml>::make(); }
  nvml();

  /// Whether the function exists and succeeded.
  template <class... Args>
  bool call(const char* name, Args... args) const {
    auto* const function = library_.find<int(Args...)>(name);
    return function && function(args...) == 0;
  }

  [[nodiscard]] std::optional<std::string> driver_version() const;

 private:
  shared_library library_;
};

/// NVML's readings of one GPU. It only observes.
class gpu_monitor {
 public:
  /// By UUID: NVML's own numbering ignores CUDA_VISIBLE_DEVICES.
  static maybe<gpu_monitor> find(const maybe<nvml>& library, const std::string& uuid);
  gpu_monitor(std::shared_ptr<nvml> library, const std::string& uuid);

  /// Starts a reading on another thread, unless the last is still fresh.
  void read_ahead();
  telemetry read();
  /// Waits for the energy counter to advance. Each reading of it takes milliseconds.
  [[nodiscard]] std::optional<energy_step> next_energy_step() const;
  [[nodiscard]] std::optional<double> max_sm_clock_mhz() const { return max_sm_clock_mhz_; }

 private:
  [[nodiscard]] telemetry read_sensors() const;
  [[nodiscard]] bool is_shared() const;

  std::shared_ptr<nvml> nvml_;
  void* device_ = nullptr;
  std::optional<double> max_sm_clock_mhz_;
  std::shared_future<telemetry> latest_;
  std::chrono::steady_clock::time_point read_at_;
};

}  // namespace bench::detail
