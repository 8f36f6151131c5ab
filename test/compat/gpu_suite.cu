// A suite whose main takes most of the GPU's memory, which two processes cannot both do, and whose
// benchmark reads its own time.

#include <nvbench/nvbench.cuh>
#include <nvbench/test_kernels.cuh>

namespace {

struct pool {
  pool() {
    std::size_t available = 0;
    std::size_t total = 0;
    NVBENCH_CUDA_CALL(cudaMemGetInfo(&available, &total));
    NVBENCH_CUDA_CALL(cudaMalloc(&memory, available / 10 * 6));
    std::cout << "the pool has been made\n";
  }
  ~pool() { NVBENCH_CUDA_CALL_NOEXCEPT(cudaFree(memory)); }

  static inline void* memory = nullptr;
};

void spin(nvbench::state& state) {
  if (pool::memory == nullptr) throw std::runtime_error{"main has made no pool"};
  state.add_global_memory_reads(1000);
  state.exec([](nvbench::launch& launch) {
    nvbench::sleep_kernel<<<1, 1, 0, launch.get_stream()>>>(100e-6);
  });
  for (const char* name : {"GPU Time", "Batch GPU"}) {
    const double seconds = state.get_summary(name).get_float64("value");
    state.add_summary(std::string{"read "} + name).set_float64("value", seconds);
  }
  state.add_summary("bus").set_int64("value", state.get_device()->get_global_memory_bus_width());
}
NVBENCH_BENCH(spin);

}  // namespace

#undef NVBENCH_MAIN_INITIALIZE_CUSTOM_POST
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv) const pool of_the_suite;
NVBENCH_MAIN
