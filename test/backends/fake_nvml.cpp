// An NVML with two GPUs and a MIG slice. The second GPU is power-capped and shared, and the slice
// is shared through MPS. None reports energy. It has one new function, and one deprecated one.

#include <array>
#include <string_view>

namespace {

struct gpu {
  std::string_view uuid;
  int celsius;
  unsigned long long reasons;
  unsigned processes;
  unsigned mps_clients;
};
std::array<gpu, 3> gpus{
    {{"GPU-a", 30, 0x1, 1, 0}, {"GPU-b", 80, 0x4, 2, 0}, {"MIG-c", 0, 0, 1, 2}}};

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

int nvmlDeviceGetTemperatureV(const gpu* g, std::array<int, 3>* reading) {
  if ((*reading)[0] != (12 | 1 << 24) || g->celsius == 0) return 3;
  (*reading)[2] = g->celsius;
  return 0;
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(const gpu* g, unsigned* count, void* /*processes*/) {
  *count = g->mps_clients;
  return 0;
}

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
