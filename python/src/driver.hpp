#pragma once

#include <bench/timer.hpp>

#include <cstddef>
#include <cstdint>

namespace bench::python {

/// The CUDA driver, if the process had loaded it when this was made. This never loads it, and
/// never starts it.
class loaded_driver {
 public:
  loaded_driver();

  /// Waits for this thread's current context, if it has one. Throws `error` if that has faulted.
  void synchronize() const;
  /// Queues a copy between any two addresses, of the host or the device.
  void copy(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) const;
  [[nodiscard]] bool is_capturing(cudaStream_t stream) const;
  void begin_capture(cudaStream_t stream) const;

 private:
  // These are declared here, so that a build without CUDA can wait for a GPU too.
  int (*get_current_)(void** context) = nullptr;
  int (*synchronize_)() = nullptr;
  int (*copy_)(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) = nullptr;
  int (*is_capturing_)(cudaStream_t stream, int* status) = nullptr;
  int (*begin_capture_)(cudaStream_t stream, int mode) = nullptr;
};

}  // namespace bench::python
