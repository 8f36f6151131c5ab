#include "driver.hpp"

#include <bench/error.hpp>

#include <dlfcn.h>

#include <string>

namespace bench::python {

loaded_driver::loaded_driver() {
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  const auto find = [&](auto*& function, const char* name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(library, name));
  };
  find(get_current_, "cuCtxGetCurrent");
  find(synchronize_, "cuCtxSynchronize");
  find(copy_, "cuMemcpy");
  find(is_capturing_, "cuStreamIsCapturing");
  find(begin_capture_, "cuStreamBeginCapture_v2");
}

void loaded_driver::synchronize() const {
  void* context = nullptr;
  if (!get_current_ || get_current_(&context) != 0 || !context) return;
  if (const int status = synchronize_(); status != 0) {
    throw error{"waiting for the GPU failed with CUDA's error " + std::to_string(status)};
  }
}

void loaded_driver::copy(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) const {
  if (const int status = bytes == 0 ? 0 : copy_(to, from, bytes); status != 0) {
    throw error{"a copy failed with CUDA's error " + std::to_string(status)};
  }
}

bool loaded_driver::is_capturing(cudaStream_t stream) const {
  int status = 0;
  return is_capturing_ && is_capturing_(stream, &status) == 0 && status != 0;
}

void loaded_driver::begin_capture(cudaStream_t stream) const {
  constexpr int relaxed = 2;
  if (begin_capture_) begin_capture_(stream, relaxed);
}

}  // namespace bench::python
