#include "common/cuda.hpp"

#include "common/shared_library.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

namespace bench::detail {
namespace {

const shared_library& driver() {
  static const shared_library loaded{"the CUDA driver", nullptr, {"libcuda.so.1"}};
  return loaded;
}

}  // namespace

std::string describe(cudaError_t status) {
  return format("{} ({})", cudaGetErrorName(status), cudaGetErrorString(status));
}

void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) throw error{format("{} while {}", describe(status), doing)};
}

owned_stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "creating a stream");
  return owned_stream{stream};
}

owned_event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return owned_event{event};
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
  return context;
}

std::optional<int> architecture_of(CUfunction launched, int device) {
  static auto* const of_function =
      driver().find<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute");
  static auto* const of_kernel =
      driver().find<decltype(cuKernelGetAttribute)>("cuKernelGetAttribute");
  // A launch takes either kind of handle, and the runtime passes a CUkernel.
  constexpr auto ptx = CU_FUNC_ATTRIBUTE_PTX_VERSION;
  int version = 0;
  const bool known =
      of_function(&version, ptx, launched) == CUDA_SUCCESS ||
      of_kernel(&version, ptx, reinterpret_cast<CUkernel>(launched), device) == CUDA_SUCCESS;
  return known && version != 0 ? std::optional{version} : std::nullopt;
}

}  // namespace bench::detail
