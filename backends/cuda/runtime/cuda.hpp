#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace bench::detail {

/// "cudaErrorInvalidValue (invalid argument)"
std::string describe(cudaError_t status);

/// Throws a `failure` with the cause that fits the status. It also clears CUDA's pending error,
/// which would otherwise fail the next measurement too.
[[noreturn]] void fail(cudaError_t status, const std::string& message);
/// Fails unless the call that was `doing` something succeeded.
void check(cudaError_t status, std::string_view doing);

int current_ordinal();
int device_attribute(cudaDeviceAttr which, int ordinal);

/// Remembers the current context, so that its destruction by `cudaDeviceReset` can be noticed
/// before anything that it owned is touched.
class context_identity {
 public:
  context_identity();
  [[nodiscard]] CUcontext handle() const { return context_; }
  [[nodiscard]] bool alive() const noexcept;
  void throw_if_reset() const;

 private:
  CUcontext context_ = nullptr;
  unsigned long long id_ = 0;
};

/// Owns a CUDA handle. Releasing one fails only on a lost device, which has been reported by then.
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

owned_stream make_stream(unsigned flags = cudaStreamDefault);
owned_event make_event(unsigned flags = cudaEventDefault);

inline bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

/// Asks the runtime for a function of the driver, which programs need not link.
void* driver_function(const char* name);

}  // namespace bench::detail

/// The driver's function of this name, looked up once.
#define BENCH_DRIVER(name)                                                            \
  ([] {                                                                               \
    static auto* const found =                                                        \
        reinterpret_cast<decltype(&::name)>(::bench::detail::driver_function(#name)); \
    return found;                                                                     \
  }())
