#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

/// Kernels that are near a limit, and kernels with one flaw each that `flawed` turns on.
namespace kernels {

/// Fills memory with the words of random numbers. `mask` chooses the random bits, and `fixed` sets
/// others.
void randomize(void* data, std::size_t bytes, unsigned mask, unsigned fixed);

void sum(const float* in, float* total, std::size_t count, int sms, cudaStream_t stream);
inline constexpr int softmax_columns = 4096;
void softmax(const float* in, float* out, int rows, cudaStream_t stream);
/// Each thread makes `fma_chains` multiply-adds in a step, and stores one number.
inline constexpr int fma_chains = 8;
template <class T>
void fma(T* out, int blocks, int threads, int steps, cudaStream_t stream);

/// Copies a square matrix, which the flawed kernel reads by columns.
void gather(const float* in, float* out, int side, bool flawed, cudaStream_t stream);
/// Sums the rows of a shared tile, which the mended kernel pads. This and the next two store one
/// number for each of 256 threads in a block.
void row_sums(float* out, int blocks, bool flawed, cudaStream_t stream);
/// Keeps 48 numbers live, for which the flawed kernel has too few registers.
void stencil(float* out, int blocks, bool flawed, cudaStream_t stream);
/// Copies numbers, and has a path for zeros, which in the flawed kernel needs 200 registers.
void rare_path(const float* in, float* out, int count, bool flawed, cudaStream_t stream);
/// One thread in 32 has all the work. The mended kernel puts those in warps of their own.
void uneven_work(float* out, int blocks, bool flawed, cudaStream_t stream);
/// Multiplies square FP16 matrices without tensor cores.
void plain_gemm(const void* a, const void* b, void* c, int side, cudaStream_t stream);
/// Copies 16-byte words `laps` times over, with any grid and any amount of unused shared memory.
void copy(const void* in, void* out, std::size_t bytes, int blocks, int shared_bytes, int laps,
          cudaStream_t stream);

}  // namespace kernels
