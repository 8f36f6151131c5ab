#include "cuda/timing/gate.hpp"

namespace bench::detail {
namespace {

/// The driver moves the clock at intervals of milliseconds.
constexpr std::chrono::microseconds clock_lifetime{400};

// std::atomic_ref is C++20.
std::uint64_t load(const std::uint64_t& word) { return __atomic_load_n(&word, __ATOMIC_ACQUIRE); }
void store(std::uint64_t& word, std::uint64_t v) { __atomic_store_n(&word, v, __ATOMIC_RELEASE); }

}  // namespace

gate::gate() {
  void* mapped = nullptr;
  check(cudaHostAlloc(&mapped, sizeof(kernels::gate_signals), cudaHostAllocMapped),
        "allocating the gate");
  signals_.reset(new (mapped) kernels::gate_signals{});
}

nanoseconds gate::find_tick(cudaStream_t stream) {
  check(kernels::find_tick(signals_.get(), stream), "reading the timer");
  check(cudaStreamSynchronize(stream), "reading the timer");
  return nanoseconds{static_cast<double>(load(signals_->tick_ns))};
}

void gate::arm(gate_timeout timeout) {
  timeout_ = timeout;
  armed_at_ = latest_;
}

gate::ticket gate::shut(cudaStream_t stream) {
  if (!disabled_) {
    ++latest_;
    if (!timeout_) open();
    const auto now = std::chrono::steady_clock::now();
    const bool read_clock = !timeout_ || now - clock_read_at_ > clock_lifetime;
    if (read_clock) clock_read_at_ = now;
    const auto timeout_ns = nanoseconds{timeout_.value_or(thresholds::longest_gate)}.count();
    check(kernels::gate(signals_.get(), latest_, static_cast<std::uint64_t>(timeout_ns), read_clock,
                        stream),
          "shutting the gate");
  }
  // An ungated body may use other streams, which must not overlap the flush.
  if (disabled_ || !timeout_) check(cudaStreamSynchronize(stream), "draining the stream");
  return latest_;
}

void gate::open(ticket t) noexcept {
  if (t > load(signals_->opened)) store(signals_->opened, t);
}

bool gate::expired(ticket t) const noexcept { return !disabled_ && load(signals_->expired) == t; }

bool gate::expired() const noexcept { return load(signals_->expired) > armed_at_; }

sample_conditions gate::conditions() const noexcept {
  sample_conditions seen;
  if (latest_ == armed_at_) return seen;
  seen.gated = timeout_.has_value();
  seen.gate_expired = expired();
  seen.launch = load(signals_->launch);
  const std::uint64_t whole_mhz = (load(signals_->sm_clock_khz) + 500) / 1000;
  seen.sm_clock_mhz = static_cast<double>(whole_mhz);
  return seen;
}

}  // namespace bench::detail
