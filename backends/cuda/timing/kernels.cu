#include "cuda/timing/kernels.hpp"

#include <cuda/atomic>

namespace bench::detail::kernels {
namespace {

using system_word = cuda::atomic_ref<std::uint64_t, cuda::thread_scope_system>;

__device__ std::uint64_t global_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ std::uint64_t grid_id() {
  std::uint64_t id;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

/// Counts cycles from one tick of the global timer to another: it steps by 32 ns on an H100, and by
/// a microsecond on many GPUs. The same instructions find both ticks, so their latency cancels.
__device__ std::uint64_t sm_clock_khz() {
  constexpr std::uint64_t window_ns = 8000;
  std::uint64_t ns = global_ns(), last_ns = 0;
  long long cycles = 0, last_cycles = 0;
#pragma unroll 1
  for (int tick = 0; tick < 3; ++tick) {  // the first only warms the instruction cache
    last_ns = ns;
    last_cycles = cycles;
    const auto until = tick == 2 ? ns + window_ns : global_ns() + 64;
    do {
      ns = global_ns();
      cycles = clock64();
    } while (ns < until);
  }
  return (cycles - last_cycles) * 1'000'000 / (ns - last_ns);
}

__global__ void gate_kernel(gate_signals* signals, std::uint64_t ticket, std::uint64_t timeout_ns,
                            bool read_clock) {
  const auto deadline = global_ns() + timeout_ns;
  system_word{signals->launch}.store(grid_id(), cuda::memory_order_relaxed);
  if (read_clock) {
    system_word{signals->sm_clock_khz}.store(sm_clock_khz(), cuda::memory_order_relaxed);
  }
  while (system_word{signals->opened}.load(cuda::memory_order_acquire) < ticket) {
    if (global_ns() >= deadline) {
      system_word{signals->expired}.store(ticket, cuda::memory_order_release);
      return;
    }
  }
}

constexpr unsigned vectors_per_line = 128 / sizeof(uint4);

__device__ std::size_t first_line() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ std::size_t lines_per_step() { return gridDim.x * blockDim.x; }

/// Reads each line as a persisting one.
__global__ void persist_kernel([[maybe_unused]] uint4* zeros, [[maybe_unused]] std::size_t lines) {
#if __CUDA_ARCH__ >= 800
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  unsigned seen = 0;
  for (std::size_t line = first_line(); line < lines; line += lines_per_step()) {
    unsigned word;
    asm volatile("ld.global.cg.L2::cache_hint.u32 %0, [%1], %2;"
                 : "=r"(word)
                 : "l"(__cvta_generic_to_global(zeros + line * vectors_per_line)), "l"(policy));
    seen |= word;
  }
  if (seen != 0) zeros->x = 0;  // never, but the compiler must keep the loads
#endif
}

/// One word is enough to evict a whole line, and takes half the time of reading it all.
__global__ void sweep_kernel(uint4* zeros, [[maybe_unused]] std::size_t persisting,
                             std::size_t lines) {
#if __CUDA_ARCH__ >= 800
  for (std::size_t line = first_line(); line < persisting; line += lines_per_step()) {
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;"
                 :
                 : "l"(__cvta_generic_to_global(zeros + line * vectors_per_line))
                 : "memory");
  }
#endif
  unsigned seen = 0;
  for (std::size_t line = first_line(); line < lines; line += lines_per_step()) {
    seen |= __ldcg(&zeros[line * vectors_per_line].x);
  }
  if (seen != 0) zeros->x = 0;  // never, but the compiler must keep the loads
}

constexpr unsigned traffic_threads = 256;

/// A copy in which the amounts read and written may differ. Each row of the grid is a lap.
__global__ void __launch_bounds__(traffic_threads)
    plain_traffic_kernel(uint4* from, uint4* to, unsigned read, unsigned written) {
  const unsigned at = blockIdx.x * traffic_threads + threadIdx.x;
  const uint4 value = at < read ? __ldcg(from + at) : uint4{};
  if (at < written) {
    to[at] = value;
  } else if ((value.x | value.y | value.z | value.w) != 0) {
    from->x = 0;  // never, but the compiler must keep the load
  }
}

/// Memory that is dealt out evenly to the blocks of a grid, in whole cache lines.
struct dealt_lines {
  uint4* data;
  unsigned vectors;
  unsigned lines_per_block;  ///< with 16 bits of fraction

  __device__ unsigned first_vector(unsigned block) const {
    const auto line = static_cast<unsigned>(std::uint64_t{block} * lines_per_block >> 16);
    return min(line * vectors_per_line, vectors);
  }
};

/// The same copy, with a share of both sides in every block.
template <int Vectors>
__global__ void __launch_bounds__(traffic_threads)
    traffic_kernel(dealt_lines from, dealt_lines to) {
  const unsigned read_at = from.first_vector(blockIdx.x) + threadIdx.x;
  const unsigned read_end = from.first_vector(blockIdx.x + 1);
  uint4 values[Vectors] = {};
#pragma unroll
  for (int i = 0; i < Vectors; ++i) {
    const unsigned at = read_at + i * traffic_threads;
    if (at < read_end) values[i] = __ldcg(from.data + at);
  }

  const unsigned write_at = to.first_vector(blockIdx.x) + threadIdx.x;
  const unsigned write_end = to.first_vector(blockIdx.x + 1);
  unsigned unwritten = 0;
#pragma unroll
  for (int i = 0; i < Vectors; ++i) {
    const unsigned at = write_at + i * traffic_threads;
    if (at < write_end) {
      to.data[at] = values[i];
    } else {
      unwritten |= values[i].x | values[i].y | values[i].z | values[i].w;
    }
  }
  if (unwritten != 0) from.data->x = 0;  // never, but the compiler must keep the loads
}

__global__ void tick_kernel(gate_signals* signals) {
  std::uint64_t smallest = ~0ULL;
  std::uint64_t last = global_ns();
  for (int steps = 0; steps < 8;) {
    const auto now = global_ns();
    if (now == last) continue;
    if (now - last < smallest) smallest = now - last;
    last = now;
    ++steps;
  }
  system_word{signals->tick_ns}.store(smallest, cuda::memory_order_release);
}

__global__ void empty_kernel() {}

/// It takes an argument because nearly every kernel does, and that adds a little to a launch.
__global__ void spin_kernel(int cycles) {
  const auto end = clock64() + cycles;
  while (clock64() < end) {
  }
}

template <class... Params, class... Args>
cudaError_t launch(void (*kernel)(Params...), dim3 blocks, dim3 threads, cudaStream_t stream,
                   Args... args) {
  const cudaLaunchConfig_t config{blocks, threads, 0, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, kernel, args...);
}

template <class Kernel>
cudaError_t load_one(Kernel* kernel) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, kernel);
}

template <int Vectors>
cudaError_t launch_traffic(uint4* zeros, unsigned read, unsigned written, unsigned laps,
                           cudaStream_t stream) {
  // The larger side has full blocks, and the other is dealt out in proportion.
  constexpr unsigned per_block = traffic_threads * Vectors;
  const std::uint64_t larger = read > written ? read : written;
  const auto deal = [&](uint4* data, unsigned vectors) {
    const std::uint64_t share = (std::uint64_t{per_block / vectors_per_line} << 16) * vectors;
    return dealt_lines{data, vectors, static_cast<unsigned>((share + larger - 1) / larger)};
  };
  const dim3 grid(static_cast<unsigned>((larger + per_block - 1) / per_block), laps);
  return launch(traffic_kernel<Vectors>, grid, traffic_threads, stream, deal(zeros, read),
                deal(zeros + read, written));
}

cudaError_t launch_plain_traffic(uint4* zeros, unsigned read, unsigned written, unsigned laps,
                                 cudaStream_t stream) {
  const unsigned larger = read > written ? read : written;
  const dim3 grid((larger + traffic_threads - 1) / traffic_threads, laps);
  return launch(plain_traffic_kernel, grid, traffic_threads, stream, zeros, zeros + read, read,
                written);
}

}  // namespace

cudaError_t load() {
  load_one(sweep_kernel);
  load_one(persist_kernel);
  load_one(spin_kernel);
  load_one(empty_kernel);
  return load_one(gate_kernel);
}

cudaError_t gate(gate_signals* signals, std::uint64_t ticket, std::uint64_t timeout_ns,
                 bool read_clock, cudaStream_t stream) {
  return launch(gate_kernel, 1, 1, stream, signals, ticket, timeout_ns, read_clock);
}

cudaError_t persist(void* zeros, std::size_t bytes, int sm_count, cudaStream_t stream) {
  return launch(persist_kernel, 4 * sm_count, 512, stream, static_cast<uint4*>(zeros), bytes / 128);
}

cudaError_t sweep(void* zeros, std::size_t persisting, std::size_t bytes, int sm_count,
                  cudaStream_t stream) {
  return launch(sweep_kernel, 4 * sm_count, 512, stream, static_cast<uint4*>(zeros),
                persisting / 128, bytes / 128);
}

cudaError_t load_traffic() {
  load_one(plain_traffic_kernel);
  load_one(traffic_kernel<1>);
  return load_one(traffic_kernel<4>);
}

cudaError_t traffic(void* zeros, std::size_t read, std::size_t written, unsigned laps,
                    traffic_shape shape, cudaStream_t stream) {
  const auto vectors = [](std::size_t bytes) {
    return static_cast<unsigned>(bytes / sizeof(uint4));
  };
  const auto launch_shape = shape == traffic_shape::plain   ? launch_plain_traffic
                            : shape == traffic_shape::mixed ? launch_traffic<1>
                                                            : launch_traffic<4>;
  return launch_shape(static_cast<uint4*>(zeros), vectors(read), vectors(written), laps, stream);
}

cudaError_t find_tick(gate_signals* signals, cudaStream_t stream) {
  return launch(tick_kernel, 1, 1, stream, signals);
}

cudaError_t empty(cudaStream_t stream) { return launch(empty_kernel, 1, 1, stream); }

cudaError_t spin(cudaStream_t stream) { return launch(spin_kernel, 1, 1, stream, 1024); }

}  // namespace bench::detail::kernels
