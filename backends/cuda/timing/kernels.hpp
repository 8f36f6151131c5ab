#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

// Each launch returns its own status, and leaves an earlier error of the body's pending.
namespace bench::detail::kernels {

/// Host-mapped words. Each has one writer, and is only loaded and stored, with system scope: PCIe
/// offers no atomic read-modify-write.
struct gate_signals {
  std::uint64_t opened;        ///< host: every ticket up to this one may pass
  std::uint64_t expired;       ///< device: the last ticket that gave up waiting
  std::uint64_t launch;        ///< device: the latest gate's number among the context's kernels
  std::uint64_t sm_clock_khz;  ///< device: the clock as last read
  std::uint64_t tick_ns;       ///< device: the step of the global timer
};

/// Loads the kernels below. Loading one later, behind a shut gate, would wait for the gate.
cudaError_t load();

/// One thread waits until `ticket` is opened or the time is up. Reading the clock first takes 8 µs.
cudaError_t gate(gate_signals* signals, std::uint64_t ticket, std::uint64_t timeout_ns,
                 bool read_clock, cudaStream_t stream);

/// Makes the lines of zeroed memory persist in L2.
cudaError_t persist(void* zeros, std::size_t bytes, int sm_count, cudaStream_t stream);

/// Makes the lines of its first `persisting` bytes ordinary again, and then takes every line of its
/// first `bytes` into L2. It writes nothing.
cudaError_t sweep(void* zeros, std::size_t persisting, std::size_t bytes, int sm_count,
                  cudaStream_t stream);

/// Loads `traffic`'s kernels, which `load` leaves out because most runs have no use for them.
cudaError_t load_traffic();

enum class traffic_shape {
  plain,  ///< has the fewest instructions, which matters while the data is in L2
  mixed,  ///< spreads the reads and the writes evenly over its time
  wide,   ///< does that too, and moves 64 bytes in a thread where the others move 16
};

/// Reads the first bytes of zeroed memory and writes zeros to those that follow, `laps` times over.
/// Both sizes are multiples of 128.
cudaError_t traffic(void* zeros, std::size_t read, std::size_t written, unsigned laps,
                    traffic_shape shape, cudaStream_t stream);

/// Finds the step of the global timer, which events and CUPTI read too.
cudaError_t find_tick(gate_signals* signals, cudaStream_t stream);

cudaError_t empty(cudaStream_t stream);

/// One thread stays busy for about half a microsecond.
cudaError_t spin(cudaStream_t stream);

}  // namespace bench::detail::kernels
