#include "tiled_gemm.hpp"

namespace {

template <int Rows, int Columns>
__global__ void gemm_kernel(const float* a, const float* b, float* c, int n, int depth) {
  extern __shared__ float slices[];
  const int height = blockDim.y * Rows, width = blockDim.x * Columns;
  float* const a_slice = slices;                   // height by depth
  float* const b_slice = slices + height * depth;  // depth by width
  const int top = blockIdx.y * height, left = blockIdx.x * width;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;

  float sums[Rows][Columns] = {};
  for (int k0 = 0; k0 < n; k0 += depth) {
    for (int i = thread; i < height * depth; i += threads)
      a_slice[i] = a[(top + i / depth) * n + k0 + i % depth];
    for (int i = thread; i < depth * width; i += threads)
      b_slice[i] = b[(k0 + i / width) * n + left + i % width];
    __syncthreads();
    for (int k = 0; k < depth; ++k) {
      for (int r = 0; r < Rows; ++r) {
        for (int s = 0; s < Columns; ++s) {
          sums[r][s] += a_slice[(threadIdx.y * Rows + r) * depth + k] *
                        b_slice[k * width + s * blockDim.x + threadIdx.x];
        }
      }
    }
    __syncthreads();
  }
  for (int r = 0; r < Rows; ++r) {
    for (int s = 0; s < Columns; ++s)
      c[(top + threadIdx.y * Rows + r) * n + left + s * blockDim.x + threadIdx.x] = sums[r][s];
  }
}

template <int Rows>
auto kernel_for(int columns) {
  return columns == 1   ? gemm_kernel<Rows, 1>
         : columns == 2 ? gemm_kernel<Rows, 2>
                        : gemm_kernel<Rows, 4>;
}

auto kernel_for(const tiling& t) {
  return t.rows == 1   ? kernel_for<1>(t.columns)
         : t.rows == 2 ? kernel_for<2>(t.columns)
                       : kernel_for<4>(t.columns);
}

std::size_t shared_bytes(const tiling& t) {
  return (t.threads_y * t.rows + t.threads_x * t.columns) * t.depth * sizeof(float);
}

}  // namespace

std::string tiling::name() const {
  using std::to_string;
  return to_string(threads_x) + "x" + to_string(threads_y) + "_" + to_string(rows) + "x" +
         to_string(columns) + "_" + to_string(depth);
}

std::vector<tiling> all_tilings() {
  std::vector<tiling> all;
  for (int i = 0; i < 243; ++i) {
    const tiling t{8 << i % 3, 8 << i / 3 % 3, 1 << i / 9 % 3, 1 << i / 27 % 3, 8 << i / 81};
    cudaFuncAttributes kernel{};
    cudaFuncGetAttributes(&kernel, kernel_for(t));
    if (t.threads_x * t.threads_y <= kernel.maxThreadsPerBlock) all.push_back(t);
  }
  return all;
}

void tiled_gemm(const tiling& t, const float* a, const float* b, float* c, int n,
                cudaStream_t stream) {
  const dim3 grid(n / (t.threads_x * t.columns), n / (t.threads_y * t.rows));
  kernel_for(t)<<<grid, dim3(t.threads_x, t.threads_y), shared_bytes(t), stream>>>(a, b, c, n,
                                                                                   t.depth);
}
