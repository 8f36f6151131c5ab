#pragma once

#include "cuda/timing/device_timing.hpp"
#include "platform/reference_kernels.hpp"

namespace bench::detail {

static_assert(static_cast<std::size_t>(kernels::traffic_shape::wide) + 1 == traffic_launch::shapes);

/// If the flush's buffer has to be allocated for these, it is freed again with them.
class cuda_reference_kernels final : public reference_kernels {
 public:
  explicit cuda_reference_kernels(device_timing& timing)
      : timing_{timing}, keep_buffer_{timing.l2().buffer() != nullptr} {}
  cuda_reference_kernels(const cuda_reference_kernels&) = delete;
  cuda_reference_kernels& operator=(const cuda_reference_kernels&) = delete;
  ~cuda_reference_kernels() override {
    if (!keep_buffer_) timing_.l2().release();
  }

  [[nodiscard]] cudaStream_t stream() const override { return timing_.stream(); }
  [[nodiscard]] std::uint64_t buffer_bytes() const override { return timing_.l2().bytes(); }
  void prepare_traffic() override {
    timing_.l2().prepare(stream());
    check(kernels::load_traffic(), "loading the reference kernels");
  }

  void flush(flush_mode mode) override { timing_.l2().sweep(stream(), mode); }
  void queue_empty(cudaStream_t on) override { timing_.shift_launch_phase(on, 1); }
  void queue(const traffic_launch& launch, cudaStream_t on) override {
    check(kernels::traffic(static_cast<char*>(timing_.l2().buffer()) + launch.offset,
                           launch.lap.read, launch.lap.written, launch.laps,
                           static_cast<kernels::traffic_shape>(launch.shape), on),
          "launching a reference kernel");
  }

 private:
  device_timing& timing_;
  bool keep_buffer_;
};

}  // namespace bench::detail
