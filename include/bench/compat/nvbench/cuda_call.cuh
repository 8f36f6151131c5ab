#pragma once

#include <bench/error.hpp>

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace nvbench::detail {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();  // or whoever checks next is blamed
  throw ::bench::error{std::string{call} + ": " + cudaGetErrorString(status)};
}

inline void check_or_exit(cudaError_t status, const char* call) noexcept {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

}  // namespace nvbench::detail

/// Fails the case unless the runtime call succeeds.
#define NVBENCH_CUDA_CALL(...) ::nvbench::detail::check((__VA_ARGS__), #__VA_ARGS__)

/// For code that must not throw: it ends the measuring process instead, which fails the case.
#define NVBENCH_CUDA_CALL_NOEXCEPT(...) \
  ::nvbench::detail::check_or_exit((__VA_ARGS__), #__VA_ARGS__)
