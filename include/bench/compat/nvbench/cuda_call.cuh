#pragma once

#include <bench/error.hpp>

#include <cuda_runtime_api.h>

#include <string>

namespace nvbench::detail {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();  // or whoever checks next is blamed
  throw ::bench::error{std::string{call} + ": " + cudaGetErrorString(status)};
}

}  // namespace nvbench::detail

/// Fails the case unless the runtime call succeeds.
#define NVBENCH_CUDA_CALL(...) ::nvbench::detail::check((__VA_ARGS__), #__VA_ARGS__)
