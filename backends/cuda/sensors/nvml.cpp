#include "cuda/sensors/nvml.hpp"

#include <array>
#include <thread>

namespace bench::detail {
namespace {

/// The sensors take milliseconds to read, and change no faster than this.
constexpr std::chrono::milliseconds sensor_lifetime{100};
/// The energy counter advances every 20 to 100 ms, so one that has not by then is not going to.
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

nvml::nvml() {
  try {
    library_.emplace("NVML", "BENCH_NVML_LIBRARY", std::vector<std::string>{"libnvidia-ml.so.1"});
    if (!call("nvmlInit_v2")) trouble_ = "NVML refused to start";
  } catch (const error& e) {
    trouble_ = e.what();
  }
}

std::optional<std::string> nvml::driver_version() const {
  std::array<char, 80> version{};
  if (!call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})) return {};
  return version.data();
}

gpu_sensors::gpu_sensors(const nvml& library, const std::string& uuid)
    : nvml_{library}, trouble_{library.trouble()} {
  if (!trouble_ && !nvml_.call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) {
    trouble_ = "NVML refused access to this GPU";
  }
  constexpr int sm_clock = 1;
  if (unsigned mhz = 0; query("nvmlDeviceGetMaxClockInfo", sm_clock, &mhz)) {
    max_sm_clock_mhz_ = mhz;
  }
}

void gpu_sensors::read_ahead() {
  const auto now = std::chrono::steady_clock::now();
  if (latest_.valid() && now - read_at_ < sensor_lifetime) return;
  // A reading from before a pause says nothing of the present.
  if (now - read_at_ > 2 * sensor_lifetime) known_.reset();
  latest_ = std::async(std::launch::async, [this] { return read_now(); });
  read_at_ = now;
}

telemetry gpu_sensors::read() {
  read_ahead();
  if (!known_ || latest_.wait_for(seconds{}) == std::future_status::ready) known_ = latest_.get();
  return *known_;
}

telemetry gpu_sensors::read_now() const {
  telemetry found;
  found.shared = is_shared();
  // Newer drivers deprecate the second function of each pair, and older ones lack the first.
  constexpr int die_sensor = 0;
  struct {
    unsigned version = sizeof(*this) | 1U << 24;
    int sensor = die_sensor;
    int celsius = 0;
  } temperature;
  if (query("nvmlDeviceGetTemperatureV", &temperature) ||
      query("nvmlDeviceGetTemperature", die_sensor, &temperature.celsius)) {
    found.temperature_c = temperature.celsius;
  }
  if (unsigned long long bits = 0; query("nvmlDeviceGetCurrentClocksEventReasons", &bits) ||
                                   query("nvmlDeviceGetCurrentClocksThrottleReasons", &bits)) {
    auto& names = found.throttle_reasons.emplace();
    for (const auto& reason : throttle_reasons) {
      if ((bits & reason.bit) == 0) continue;
      names.emplace_back(reason.name);
      found.slowed |= reason.power_or_heat;
    }
  }
  return found;
}

bool gpu_sensors::is_shared() const {
  struct process_info {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance;
    unsigned compute_instance;
  };
  // The processes are only counted, because in a container NVML's process ids are not ours.
  // Under MPS the first list has only the server, and the second has its clients.
  const auto several = [&](const char* list) {
    std::array<process_info, 256> processes{};
    auto count = unsigned{processes.size()};
    return query(list, &count, processes.data()) && count > 1;
  };
  return several("nvmlDeviceGetComputeRunningProcesses_v3") ||
         several("nvmlDeviceGetMPSComputeRunningProcesses_v3");
}

std::optional<energy_step> gpu_sensors::next_energy_step() const {
  using clock = std::chrono::steady_clock;
  const auto read = [&](unsigned long long& mj) {
    return query("nvmlDeviceGetTotalEnergyConsumption", &mj);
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
