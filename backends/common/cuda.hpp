#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace bench::detail {

/// "cudaErrorInvalidValue (invalid argument)"
std::string describe(cudaError_t status);

/// Throws `error` unless the call that was `doing` something succeeded.
void check(cudaError_t status, std::string_view doing);

/// Owns a CUDA handle; the raw handle is its view. Releasing can only fail on a lost device, which
/// has been reported by then.
template <auto Release>
struct releaser {
  template <class T>
  void operator()(T* handle) const noexcept {
    Release(handle);
  }
};
template <class Handle, auto Release>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser<Release>>;

using owned_stream = owned<cudaStream_t, cudaStreamDestroy>;
using owned_event = owned<cudaEvent_t, cudaEventDestroy>;
using device_buffer = owned<void*, cudaFree>;

/// A blocking stream, so that work on the legacy default stream is ordered with it.
owned_stream make_stream();
owned_event make_event();

// What only the driver API can tell.
CUcontext current_context();
/// The virtual architecture that a launched function was compiled for: 90 is compute_90.
std::optional<int> architecture_of(CUfunction launched, int device);

}  // namespace bench::detail
