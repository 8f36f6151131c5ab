#include "cuda/tracing/cupti_library.hpp"

#include "model/format.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <filesystem>

namespace bench::detail {
namespace {

/// A build with CUDA 12 can use CUPTI 13 too, if the driver can. tools/wheel checks that the
/// headers of both give the same code.
std::vector<std::string> usable_names() {
  std::vector<std::string> names{format("libcupti.so.{}", CUDA_VERSION / 1000)};
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (CUDA_VERSION < 13000 && driver >= 13000) names.emplace_back("libcupti.so.13");
  return names;
}

/// A copy that is in the process already, since two would compete for the driver. Failing that, the
/// search path first, then where the toolkit was at build time, then where it usually is.
std::vector<std::string> candidates() {
  std::vector<std::string> files;
  for (const std::string& name : usable_names()) {
    if (dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return {name};
    files.insert(files.end(),
                 {name, BENCH_CUPTI_LIBRARY_DIR "/" + name, "/usr/local/cuda/lib64/" + name,
                  "/usr/local/cuda/extras/CUPTI/lib64/" + name});
  }
  return files;
}

}  // namespace

cupti_library::cupti_library() : library_{"CUPTI", "BENCH_CUPTI_LIBRARY", candidates()} {}

void cupti_library::check(CUptiResult status, const char* name) const {
  if (status == CUPTI_SUCCESS) return;
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw cupti_error{"CUPTI is taken by another profiler in this process"};
  }
  if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw cupti_error{
        "CUPTI is forbidden to this user: run as root (in a container, with CAP_SYS_ADMIN), or "
        "load the driver with NVreg_RestrictProfilingToAdminUsers=0"};
  }
  const char* text = "this CUPTI lacks the function";
  BENCH_TRY_CUPTI(*this, cuptiGetResultString, status, &text);
  throw cupti_error{format("CUPTI failed in {} ({})", name, text)};
}

void cupti_library::load_profiler() const {
  // CUPTI opens its profiler with RTLD_DEEPBIND, and AddressSanitizer then ends the process.
  if (dlsym(RTLD_DEFAULT, "__asan_init")) {
    throw cupti_error{"CUPTI cannot read them in a program that uses AddressSanitizer"};
  }
  if (!library_.find<void()>("cuptiRangeProfilerEnable")) {
    throw cupti_error{"this CUPTI is older than that of CUDA 12.6.2"};
  }
  const auto folder = std::filesystem::path{path()}.parent_path();
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
    dlopen((folder / name).c_str(), RTLD_LAZY);
  }
}

}  // namespace bench::detail
