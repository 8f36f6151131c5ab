#include "cuda/runtime/device_query.hpp"

#include "model/format.hpp"

namespace bench::detail {
namespace {

std::string version_text(int version) {
  return format("{}.{}", version / 1000, version % 1000 / 10);
}

/// As nvidia-smi and NVML spell it.
std::string uuid_text(const cudaDeviceProp& device) {
  const cudaUUID_t& uuid = device.uuid;
  const bool slice = std::string_view{device.name}.find(" MIG ") != std::string_view::npos;
  std::string text = slice ? "MIG" : "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

std::optional<double> clock_mhz(cudaDeviceAttr which, int id) {
  const int khz = device_attribute(which, id);
  return khz > 0 ? std::optional{khz / 1e3} : std::nullopt;
}

}  // namespace

device_info query_device(int id) {
  cudaDeviceProp p{};
  check(cudaGetDeviceProperties(&p, id), format("reading the properties of device {}", id));

  device_info info;
  info.id = id;
  info.name = p.name;
  info.uuid = uuid_text(p);
  info.pci_bus_id = format("{:04x}:{:02x}:{:02x}.0", p.pciDomainID, p.pciBusID, p.pciDeviceID);
  info.compute_capability = format("{}.{}", p.major, p.minor);
  info.sm_count = p.multiProcessorCount;
  info.memory_bytes = p.totalGlobalMem;
  info.l2_bytes = p.l2CacheSize;
  info.ecc = p.ECCEnabled != 0;
  info.sm_clock_mhz = clock_mhz(cudaDevAttrClockRate, id);
  info.memory_clock_mhz = clock_mhz(cudaDevAttrMemoryClockRate, id);

  // Memory makes two transfers in a cycle. An integrated GPU reports a clock and a bus width that
  // do not give its bandwidth that way, so its peak is left unknown.
  if (info.memory_clock_mhz && p.integrated == 0) {
    info.peak_bytes_per_s = 2 * *info.memory_clock_mhz * 1e6 * p.memoryBusWidth / 8;
  }
  if (info.sm_clock_mhz) {
    // An FMA is two operations.
    const int lanes = p.major * 10 + p.minor <= 80 ? 64 : 128;
    info.peak_fp32_flops_per_s = 2 * *info.sm_clock_mhz * 1e6 * lanes * p.multiProcessorCount;
  }
  return info;
}

software_versions query_versions() {
  software_versions found;
  found.cuda_runtime = version_text(CUDART_VERSION);
  if (int driver = 0; cudaDriverGetVersion(&driver) == cudaSuccess && driver != 0) {
    found.cuda_driver = version_text(driver);
  }
  return found;
}

std::string no_gpu_message(cudaError_t status) {
  const software_versions versions = query_versions();
  std::string cause = describe(status);
  if (!versions.cuda_driver) {
    cause = "no NVIDIA driver is installed";
  } else if (status == cudaErrorInsufficientDriver) {
    cause = format("the driver supports CUDA {}, and this program needs {}", *versions.cuda_driver,
                   *versions.cuda_runtime);
  } else if (status == cudaErrorNoDevice || status == cudaSuccess) {
    cause = "CUDA sees no device (is CUDA_VISIBLE_DEVICES hiding it?)";
  }
  return "no GPU can be used: " + cause;
}

}  // namespace bench::detail
