// The reference workloads behind a C interface, for python_suite.py. One is prepared at a time.

#include "workloads.hpp"

#include <cstring>

namespace {
workloads::call prepared;
}

extern "C" {

/// Waits for the device. Returns the text of a pending CUDA error, or null.
const char* workload_error() {
  (void)cudaDeviceSynchronize();
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

/// Frees the last workload. Returns false, with none prepared, if there is none of this name.
bool workload_prepare(const char* name) {
  prepared = nullptr;
  for (const auto& w : workloads::reference()) {
    if (std::strcmp(w.name, name) == 0) prepared = w.prepare();
  }
  return prepared != nullptr;
}

void workload_call(cudaStream_t stream) { prepared(stream); }
}
