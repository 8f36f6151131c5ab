#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <vector>

/// One way to tile the product of two square matrices of floats.
struct tiling {
  int threads_x, threads_y;  ///< in a block
  int rows, columns;         ///< of the output, for each thread
  int depth;                 ///< of the slices that pass through shared memory

  [[nodiscard]] std::string name() const;
};

/// Every tiling that this GPU can launch.
std::vector<tiling> all_tilings();

/// c = a b. The size `n` is a multiple of 256.
void tiled_gemm(const tiling& t, const float* a, const float* b, float* c, int n,
                cudaStream_t stream);
