#pragma once

#include <nvbench/cuda_call.cuh>

#include <cstddef>
#include <string_view>

namespace nvbench {

/// Sizes are in bytes, clock rates in hertz, and the bus width in bits.
class device_info {
 public:
  explicit device_info(int id) : id_{id} { NVBENCH_CUDA_CALL(cudaGetDeviceProperties(&p_, id)); }

  [[nodiscard]] int get_id() const { return id_; }
  [[nodiscard]] const cudaDeviceProp& get_cuda_device_prop() const { return p_; }
  [[nodiscard]] std::string_view get_name() const { return p_.name; }
  /// 900 for compute capability 9.0.
  [[nodiscard]] int get_sm_version() const { return 10 * (10 * p_.major + p_.minor); }
  [[nodiscard]] bool get_ecc_state() const { return p_.ECCEnabled != 0; }

  [[nodiscard]] int get_number_of_sms() const { return p_.multiProcessorCount; }
  [[nodiscard]] int get_max_blocks_per_sm() const { return p_.maxBlocksPerMultiProcessor; }
  [[nodiscard]] int get_max_threads_per_sm() const { return p_.maxThreadsPerMultiProcessor; }
  [[nodiscard]] int get_max_threads_per_block() const { return p_.maxThreadsPerBlock; }
  [[nodiscard]] int get_registers_per_sm() const { return p_.regsPerMultiprocessor; }
  [[nodiscard]] int get_registers_per_block() const { return p_.regsPerBlock; }
  [[nodiscard]] std::size_t get_sm_default_clock_rate() const {
    return 1000 * attribute(cudaDevAttrClockRate);
  }

  [[nodiscard]] std::size_t get_shared_memory_per_sm() const {
    return p_.sharedMemPerMultiprocessor;
  }
  [[nodiscard]] std::size_t get_shared_memory_per_block() const { return p_.sharedMemPerBlock; }
  [[nodiscard]] std::size_t get_l2_cache_size() const { return attribute(cudaDevAttrL2CacheSize); }
  [[nodiscard]] std::size_t get_global_memory_size() const { return p_.totalGlobalMem; }
  [[nodiscard]] int get_global_memory_bus_width() const { return p_.memoryBusWidth; }
  [[nodiscard]] std::size_t get_global_memory_bus_peak_clock_rate() const {
    return 1000 * attribute(cudaDevAttrMemoryClockRate);
  }
  /// Bytes per second, at two transfers a cycle.
  [[nodiscard]] std::size_t get_global_memory_bus_bandwidth() const {
    return get_global_memory_bus_peak_clock_rate() * attribute(cudaDevAttrGlobalMemoryBusWidth) / 4;
  }

 private:
  [[nodiscard]] std::size_t attribute(cudaDeviceAttr which) const {
    int amount = 0;
    NVBENCH_CUDA_CALL(cudaDeviceGetAttribute(&amount, which, id_));
    return static_cast<std::size_t>(amount);
  }

  int id_;
  cudaDeviceProp p_{};
};

}  // namespace nvbench
