#pragma once

#include <bench/detail/macros.hpp>
#include <bench/error.hpp>
#include <bench/result.hpp>
#include <bench/stream_gate.hpp>
#include <bench/timer.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace bench {
namespace detail {
class framework_link;
}

/// A body, ready to be timed. Its device is current.
class workload {
 public:
  /// Runs the reset if there is one, then makes `calls` calls between `start` and `stop`.
  virtual void run(timer& t, std::size_t calls) = 0;
  /// The same, but the body is given `other`. A default stream cannot be captured, and this can.
  virtual void run_on(cudaStream_t other, timer& t, std::size_t calls) = 0;
  /// Queues the L2 flush that the settings ask for. Call it in `start`, before shutting the gate.
  virtual void flush() = 0;
  /// Waits for all work on the device. Never call it while a gate is shut.
  virtual void synchronize() = 0;

  /// Where the gate and any events belong. Not always the stream that the body is given.
  [[nodiscard]] virtual cudaStream_t stream() const = 0;
  /// The body has a reset or a manual region, so every sample is one fresh call of it.
  [[nodiscard]] virtual bool isolated() const = 0;
  /// The body launches a graph of its own, which CUDA cannot capture again.
  [[nodiscard]] virtual bool launches_graph() const = 0;
  [[nodiscard]] virtual const bench::settings& settings() const = 0;
  /// Not part of the API. A body from Python may have one.
  [[nodiscard]] virtual detail::framework_link* framework() const { return nullptr; }

 protected:
  ~workload() = default;
};

/// What the timer itself adds to a gated sample.
struct timer_overhead {
  nanoseconds time{};
  nanoseconds uncertainty{};  ///< at 95%
};

/// Takes samples of one workload. Everything else about measuring is the scheduler's.
class sampler {
 public:
  virtual ~sampler() = default;

  /// Times `calls` calls together and waits for them. If the gate expired meanwhile, the scheduler
  /// discards what this returns.
  virtual nanoseconds sample(std::size_t calls) = 0;
  /// Asked once for each batch size, and subtracted from every sample of that many calls. Never
  /// asked for a body that cannot be gated.
  virtual std::optional<timer_overhead> overhead(std::size_t /*calls*/) { return std::nullopt; }
  /// Adds what else the backend knows to a finished result.
  virtual void annotate(result& /*finished*/) {}
};

/// What the scheduler needs to know of a backend. The defaults describe one like `cold`.
struct backend_traits {
  bool batched = false;       ///< a sample may hold many calls: a power of two
  bool flushed = false;       ///< it calls `workload::flush`
  bool captured = false;      ///< it records the body, which therefore must not wait for the GPU
  bool every_stream = false;  ///< it also times work that is not joined to `workload::stream`
  bool host_timed = false;    ///< it reads a host clock, and uses no gate
  bool breakdown = false;     ///< it traces a call, and so can serve `--trace`
  bool counters = false;      ///< it collects the hardware counters that `--counters` names
};

class backend {
 public:
  virtual ~backend() = default;

  /// What `--backend` calls it, in any case.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual backend_traits traits() const { return {}; }
  /// Throws `unsupported` for a body it cannot time, and any other exception to fail the result.
  virtual std::unique_ptr<sampler> open(workload& work) = 0;
};

/// Makes a backend available to `--backend` and `bench::measure`. Returns true.
BENCH_DETAIL_EXPORT bool add_backend(std::unique_ptr<backend> added);

}  // namespace bench

/// Registers a backend type. It is constructed before `main`, so keep CUDA out of its constructor.
#define BENCH_BACKEND(...) \
  BENCH_DETAIL_AT_STARTUP = ::bench::add_backend(std::make_unique<__VA_ARGS__>())
