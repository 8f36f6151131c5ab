#include "common/nvml.hpp"

#include <array>
#include <cstdint>
#include <thread>

namespace bench::detail {
namespace {

/// The sensors take milliseconds to read, and change no faster than this.
constexpr std::chrono::milliseconds sensor_lifetime{100};
/// The energy counter has moved by then, or is not going to.
constexpr std::chrono::milliseconds longest_energy_step{250};

struct throttle_reason {
  unsigned long long bit;
  const char* name;
  bool power_or_heat;
};
constexpr std::array<throttle_reason, 8> throttle_reasons{{
    {0x002, "applications-clocks", false},
    {0x004, "sw-power-cap", true},
    {0x008, "hw-slowdown", true},
    {0x010, "sync-boost", false},
    {0x020, "sw-thermal", true},
    {0x040, "hw-thermal", true},
    {0x080, "hw-power-brake", true},
    {0x100, "display-clocks", false},
}};

}  // namespace

nvml::nvml() : library_{"NVML", "BENCH_NVML_LIBRARY", {"libnvidia-ml.so.1"}} {
  if (!call("nvmlInit_v2")) throw error{"NVML refused to start"};
}

std::optional<std::string> nvml::driver_version() const {
  std::array<char, 80> version{};
  if (!call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})) return {};
  return version.data();
}

maybe<gpu_monitor> gpu_monitor::find(const maybe<nvml>& library, const std::string& uuid) {
  if (!library.value) return {nullptr, library.cause};
  return maybe<gpu_monitor>::make(library.value, uuid);
}

gpu_monitor::gpu_monitor(std::shared_ptr<nvml> library, const std::string& uuid)
    : nvml_{std::move(library)} {
  if (!nvml_->call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) {
    throw error{"NVML refused access to this GPU"};
  }
  constexpr int sm_clock = 1;
  if (unsigned mhz = 0; nvml_->call("nvmlDeviceGetMaxClockInfo", device_, sm_clock, &mhz)) {
    max_sm_clock_mhz_ = mhz;
  }
}

void gpu_monitor::read_ahead() {
  const auto now = std::chrono::steady_clock::now();
  if (latest_.valid() && now - read_at_ < sensor_lifetime) return;
  latest_ = std::async(std::launch::async, [this] { return read_sensors(); });
  read_at_ = now;
}

telemetry gpu_monitor::read() {
  read_ahead();
  return latest_.get();
}

telemetry gpu_monitor::read_sensors() const {
  telemetry found;
  found.shared = is_shared();
  if (unsigned mw = 0; nvml_->call("nvmlDeviceGetPowerUsage", device_, &mw)) {
    found.power_w = mw / 1e3;
  }
  constexpr int die_sensor = 0;
  if (unsigned celsius = 0;
      nvml_->call("nvmlDeviceGetTemperature", device_, die_sensor, &celsius)) {
    found.temperature_c = celsius;
  }
  if (unsigned long long bits = 0;
      nvml_->call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &bits)) {
    auto& names = found.throttle_reasons.emplace();
    for (const auto& reason : throttle_reasons) {
      if ((bits & reason.bit) == 0) continue;
      names.emplace_back(reason.name);
      found.slowed |= reason.power_or_heat;
    }
  }
  return found;
}

bool gpu_monitor::is_shared() const {
  struct process_info {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance;
    unsigned compute_instance;
  };
  // Counted rather than named: in a container, NVML's process ids are not ours.
  std::array<process_info, 256> processes{};
  auto count = unsigned{processes.size()};
  return nvml_->call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &count,
                     processes.data()) &&
         count > 1;
}

std::optional<energy_step> gpu_monitor::next_energy_step() const {
  using clock = std::chrono::steady_clock;
  const auto read = [&](unsigned long long& mj) {
    return nvml_->call("nvmlDeviceGetTotalEnergyConsumption", device_, &mj);
  };
  unsigned long long stale = 0;
  if (!read(stale)) return std::nullopt;
  const auto deadline = clock::now() + longest_energy_step;
  for (unsigned long long mj = 0; clock::now() < deadline && read(mj);) {
    if (mj != stale) return {{static_cast<double>(mj) / 1e3, clock::now().time_since_epoch()}};
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return std::nullopt;
}

}  // namespace bench::detail
