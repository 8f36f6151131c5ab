#pragma once

#include <bench/backend.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>

namespace bench::detail {

/// Bytes that move between the SMs and memory.
struct traffic {
  /// Reference kernels move whole cache lines.
  static constexpr std::uint64_t line = 128;

  std::uint64_t read = 0;
  std::uint64_t written = 0;

  [[nodiscard]] std::uint64_t total() const { return read + written; }
};

/// One launch of a kernel that does nothing but move bytes.
struct traffic_launch {
  /// No one kernel is quickest at every size, so there are this many, and the quickest counts.
  static constexpr std::size_t shapes = 3;

  traffic lap;               ///< the bytes to read, and after them those to write
  unsigned laps = 1;         ///< how many times it goes over them
  std::uint64_t offset = 0;  ///< of the first, in the buffer
  std::size_t shape = 0;
};

/// The library's own kernels, whose times are the least that a device can take. They work in the
/// buffer of the L2 flush, and leave the device's memory as they found it.
class reference_kernels {
 public:
  virtual ~reference_kernels() = default;

  [[nodiscard]] virtual cudaStream_t stream() const = 0;
  /// Twice the size of L2, so that a pass over the buffer finds next to none of it cached.
  [[nodiscard]] virtual std::uint64_t buffer_bytes() const = 0;
  /// Makes `queue` ready to be called behind the gate.
  virtual void prepare_traffic() = 0;

  virtual void flush(flush_mode mode) = 0;
  virtual void queue_empty(cudaStream_t on) = 0;
  virtual void queue(const traffic_launch& launch, cudaStream_t on) = 0;
};

/// How a reference kernel is timed, so that its time can stand beside a result's.
struct reference_method {
  backend* timer = nullptr;
  flush_mode flush = flush_mode::none;
  std::size_t batch = 1;
  bool isolated = false;  ///< each call is a sample by itself, under a backend that batches
  bool rotating = false;  ///< each call has other data than the one before

  [[nodiscard]] auto key() const { return std::tuple{timer, flush, batch, isolated, rotating}; }
};

struct reference_time {
  double ns = 0;
  double sm_clock_mhz = 0;
};

/// By method, bytes read, bytes written and laps.
using reference_cache =
    std::map<std::tuple<decltype(reference_method{}.key()), std::uint64_t, std::uint64_t, unsigned>,
             reference_time>;

}  // namespace bench::detail
