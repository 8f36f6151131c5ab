#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

/// Kernels for the GPU tests. Times are in microseconds.
namespace kernels {

void spin(int us, cudaStream_t stream);
/// The same under another name, `side_kernel`, for messages to mention.
void side(int us, cudaStream_t stream);
/// The same again, for a test to load late.
void late(int us, cudaStream_t stream);
/// ...and with 4000 bytes of arguments, of which the launch queue holds few.
void bulky(int us, cudaStream_t stream);
/// `spin`'s kernel, whose one argument is an int of microseconds.
const void* spin_symbol();

void read(const void* data, std::size_t bytes, cudaStream_t stream);
void increment(int* counter, cudaStream_t stream);
void write_to_null(cudaStream_t stream);
void too_many_threads(cudaStream_t stream);
/// `thrust::reduce` with its default temporaries.
int thrust_sum(const int* data, std::size_t count, cudaStream_t stream);

}  // namespace kernels
