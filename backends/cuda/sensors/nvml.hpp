#pragma once

#include "cuda/runtime/shared_library.hpp"
#include "platform/device.hpp"

#include <chrono>
#include <future>
#include <optional>
#include <string>

namespace bench::detail {

/// NVML, loaded and initialised, or the reason that it could not be. Some toolkits do not have
/// nvml.h, so each function's type is taken from the arguments that it is called with.
class nvml {
 public:
  nvml();

  /// Whether the function exists and succeeded.
  template <class... Args>
  bool call(const char* name, Args... args) const {
    auto* const function = library_ ? library_->find<int(Args...)>(name) : nullptr;
    return function && function(args...) == 0;
  }

  [[nodiscard]] const std::optional<std::string>& trouble() const { return trouble_; }
  [[nodiscard]] std::optional<std::string> driver_version() const;

 private:
  std::optional<shared_library> library_;
  std::optional<std::string> trouble_;
};

/// NVML's readings of one GPU. Where NVML is missing or refuses, every reading is empty.
class gpu_sensors {
 public:
  /// The GPU is found by its UUID, because NVML's own numbering ignores CUDA_VISIBLE_DEVICES.
  gpu_sensors(const nvml& library, const std::string& uuid);

  [[nodiscard]] const std::optional<std::string>& trouble() const { return trouble_; }
  /// Starts a reading on another thread, unless the last is still fresh.
  void read_ahead();
  /// Waits for a reading only if there is no recent one.
  telemetry read();
  /// Waits for the energy counter to advance. Each reading of it takes milliseconds.
  [[nodiscard]] std::optional<energy_step> next_energy_step() const;
  [[nodiscard]] std::optional<double> max_sm_clock_mhz() const { return max_sm_clock_mhz_; }

 private:
  template <class... Args>
  bool query(const char* name, Args... args) const {
    return device_ != nullptr && nvml_.call(name, device_, args...);
  }
  [[nodiscard]] telemetry read_now() const;
  [[nodiscard]] bool is_shared() const;

  const nvml& nvml_;
  void* device_ = nullptr;
  std::optional<std::string> trouble_;
  std::optional<double> max_sm_clock_mhz_;
  std::optional<telemetry> known_;
  std::shared_future<telemetry> latest_;
  std::chrono::steady_clock::time_point read_at_;
};

}  // namespace bench::detail
