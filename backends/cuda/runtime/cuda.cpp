#include "cuda/runtime/cuda.hpp"

#include "model/failure.hpp"
#include "model/format.hpp"

#include <algorithm>

namespace bench::detail {

std::string describe(cudaError_t status) {
  return format("{} ({})", cudaGetErrorName(status), cudaGetErrorString(status));
}

void fail(cudaError_t status, const std::string& message) {
  cudaGetLastError();
  const bool no_memory = status == cudaErrorMemoryAllocation;
  throw failure{no_memory ? failure_cause::out_of_memory : failure_cause::cuda_error, message};
}

void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) fail(status, format("{} while {}", describe(status), doing));
}

int current_ordinal() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "finding the current device");
  return ordinal;
}

int device_attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "reading the device's properties");
  return value;
}

context_identity::context_identity() {
  BENCH_DRIVER(cuCtxGetCurrent)(&context_);
  BENCH_DRIVER(cuCtxGetId)(context_, &id_);
}

bool context_identity::alive() const noexcept {
  unsigned long long id = 0;
  return BENCH_DRIVER(cuCtxGetId)(context_, &id) == CUDA_SUCCESS && id == id_;
}

void context_identity::throw_if_reset() const {
  if (alive()) return;
  throw failure{failure_cause::device_lost,
                "the benchmark called cudaDeviceReset(), which destroys the library's streams and "
                "events too; remove that call"};
}

owned_stream make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
  return owned_stream{stream};
}

owned_event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return owned_event{event};
}

void* driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  // The driver may be older than the runtime, and refuses a version that is newer than itself.
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const auto version = static_cast<unsigned>(std::min(driver, 12040));
  cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
  if (!address) fail(cudaErrorNotSupported, format("the CUDA driver lacks {}", name));
  return address;
}

}  // namespace bench::detail
