// Each of these times a kernel of 100 µs, in one of the ways that nvbench offers.

#include <nvbench/nvbench.cuh>
#include <nvbench/test_kernels.cuh>

namespace {

void spin(cudaStream_t stream) { nvbench::sleep_kernel<<<1, 1, 0, stream>>>(100e-6); }

void given_stream(nvbench::state& state) {
  state.add_element_count(state.get_device()->get_number_of_sms(), "SMs");
  state.exec([](nvbench::launch& launch) { spin(launch.get_stream()); });
}
NVBENCH_BENCH(given_stream);

void state_stream(nvbench::state& state) {
  const cudaStream_t stream = state.get_cuda_stream();
  state.exec([=](nvbench::launch&) { spin(stream); });
}
NVBENCH_BENCH(state_stream);

void own_stream(nvbench::state& state) {
  nvbench::cuda_stream own;
  const cudaStream_t stream = own;
  state.set_cuda_stream(std::move(own));
  state.exec([=](nvbench::launch&) { spin(stream); });
}
NVBENCH_BENCH(own_stream);

void manual_region(nvbench::state& state) {
  state.exec(nvbench::exec_tag::timer, [](nvbench::launch& launch, auto& timer) {
    spin(launch.get_stream());
    timer.start();
    spin(launch.get_stream());
    timer.stop();
  });
}
NVBENCH_BENCH(manual_region);

}  // namespace
