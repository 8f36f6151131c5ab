// An NVML with two GPUs. The second is power-capped and shared; neither reports energy.

#include <array>
#include <string_view>

namespace {

struct gpu {
  std::string_view uuid;
  unsigned milliwatts;
  unsigned long long reasons;
  unsigned processes;
};
std::array<gpu, 2> gpus{{{"GPU-a", 70'000, 0x1, 1}, {"GPU-b", 690'000, 0x4, 2}}};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, gpu** found) {
  for (gpu& g : gpus) {
    if (g.uuid != uuid) continue;
    *found = &g;
    return 0;
  }
  return 6;
}

int nvmlDeviceGetPowerUsage(const gpu* g, unsigned* milliwatts) {
  *milliwatts = g->milliwatts;
  return 0;
}

int nvmlDeviceGetTemperature(const gpu* /*g*/, int /*sensor*/, unsigned* /*celsius*/) { return 3; }

int nvmlDeviceGetCurrentClocksThrottleReasons(const gpu* g, unsigned long long* reasons) {
  *reasons = g->reasons;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const gpu* g, unsigned* count, void* /*processes*/) {
  *count = g->processes;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
