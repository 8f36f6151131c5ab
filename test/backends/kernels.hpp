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

/// ...and with 32,000 bytes of them.
void bulkiest(int us, cudaStream_t stream);
/// Its first `early_us` may overlap the kernel before it, by programmatic dependent launch.
void overlapping(int early_us, int late_us, cudaStream_t stream);
/// Counts its calls in `*calls`. It takes `slow_us` in the first `slow_calls` of every `period`,
/// and otherwise `us`.
void uneven(int* calls, int period, int slow_calls, int slow_us, int us, cudaStream_t stream);
/// Doubles `count` floats and adds one, with a thread for each.
void touch(float* data, std::size_t count, int block, cudaStream_t stream);
/// Stores to `count` floats, and loads nothing.
void fill(float* data, std::size_t count, cudaStream_t stream);
/// Launches a spinning child from the device. It is in launching.cu.
void parent(int child_us, cudaStream_t stream);
/// `spin` again, from the file that has `parent`.
void childless(int us, cudaStream_t stream);

void read(const void* data, std::size_t bytes, cudaStream_t stream);
/// The same, and asks L2 to keep the lines, as Triton's "evict_last" does.
void read_persisting(const void* data, std::size_t bytes, cudaStream_t stream);
void increment(int* counter, cudaStream_t stream);
void write_to_null(cudaStream_t stream);
void too_many_threads(cudaStream_t stream);
/// `thrust::reduce` with its default temporaries.
int thrust_sum(const int* data, std::size_t count, cudaStream_t stream);

}  // namespace kernels
