#include "cuda/layout.hpp"

#include <random>

namespace bench::detail {

shifted_layout::shifted_layout(device_timing& timing, std::uint64_t seed) {
  constexpr std::size_t choices = 32;
  std::mt19937_64 random{seed};
  const auto draw = [&] { return 1 + random() % choices; };
  stream_ = timing.spare_stream(draw() - 1);

  // The driver carves small allocations out of 2 MiB pages, and gives large ones pages of their
  // own.
  constexpr std::size_t page = 2 << 20;
  for (const std::size_t bytes : {draw() * page, draw() * page / choices / 2}) {
    void* address = nullptr;
    if (cudaMalloc(&address, bytes) != cudaSuccess) cudaGetLastError();
    spacers_.emplace_back(address);
  }

  stream_capture capture{stream_};
  for (std::size_t nodes = draw(); nodes != 0; --nodes) check(kernels::empty(stream_), "capturing");
  graph_spacer_ = capture.finish();
  launch(graph_spacer_, stream_);
}

}  // namespace bench::detail
