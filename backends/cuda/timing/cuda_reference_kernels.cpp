#include "cuda/timing/cuda_reference_kernels.hpp"

#include <array>

namespace bench::detail {

cuda_reference_kernels::~cuda_reference_kernels() {
  if (!keep_buffer_) timing_.l2().release();
}

void cuda_reference_kernels::prepare_traffic() {
  timing_.l2().prepare(stream());
  check(kernels::load_traffic(), "loading the reference kernels");
}

void cuda_reference_kernels::queue(const traffic_launch& launch, cudaStream_t on) {
  using shape = kernels::traffic_shape;
  constexpr std::array<shape, traffic_launch::shapes> shapes{shape::plain, shape::mixed,
                                                             shape::wide};
  check(kernels::traffic(static_cast<char*>(timing_.l2().buffer()) + launch.offset, launch.lap.read,
                         launch.lap.written, launch.laps, shapes.at(launch.shape), on),
        "launching a reference kernel");
}

}  // namespace bench::detail
