#include "cuda/timing/cuda_reference_kernels.hpp"

namespace bench::detail {

cuda_reference_kernels::~cuda_reference_kernels() {
  if (!keep_buffer_) timing_.l2().release();
}

void cuda_reference_kernels::prepare_traffic() {
  check(timing_.l2().reserve(stream()), "allocating the reference kernels' buffer");
  check(kernels::load_traffic(), "loading the reference kernels");
}

void cuda_reference_kernels::queue(const traffic_launch& launch) {
  check(kernels::traffic(static_cast<char*>(timing_.l2().buffer()) + launch.offset, launch.lap.read,
                         launch.lap.written, launch.laps, launch.shape != 0, stream()),
        "launching a reference kernel");
}

}  // namespace bench::detail
