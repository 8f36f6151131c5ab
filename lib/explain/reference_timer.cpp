#include "explain/reference_timer.hpp"

#include "model/containers.hpp"
#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

/// A reference kernel as a body, for a backend to time.
class reference_workload final : public workload {
 public:
  reference_workload(device& gpu, reference_kernels& kernels, const reference_method& method,
                     const traffic_launch& launch)
      : gpu_{gpu}, kernels_{kernels}, method_{method}, launch_{launch} {
    settings_.flush = method.flush;
  }

  void run(timer& t, std::size_t calls) override { run_on(stream(), t, calls); }
  void run_on(cudaStream_t on, timer& t, std::size_t calls) override {
    t.start();
    for (; calls != 0; --calls) {
      launch_.offset = next_offset();
      launch_.lap.total() == 0 ? kernels_.queue_empty(on) : kernels_.queue(launch_, on);
    }
    t.stop();
  }

  void flush() override {
    kernels_.flush(method_.flush);
    // The flush sweeps the very buffer that the kernel wrote to. Lines near its end are read too
    // late in one sweep to be evicted by it.
    if (launch_.lap.written != 0 && launch_.lap.total() > kernels_.buffer_bytes() / 3) {
      kernels_.flush(method_.flush);
    }
  }

  void synchronize() override { gpu_.synchronize(); }
  [[nodiscard]] cudaStream_t stream() const override { return kernels_.stream(); }
  [[nodiscard]] bool isolated() const override { return method_.isolated; }
  [[nodiscard]] bool launches_graph() const override { return false; }
  [[nodiscard]] const bench::settings& settings() const override { return settings_; }

 private:
  /// Warm data stays where it is. Cold data moves on by a page or more, since its place affects its
  /// time, but after a flush it keeps to the part of the buffer that was swept longest ago.
  std::uint64_t next_offset() {
    constexpr std::uint64_t page = 2 << 20;
    const bool flushed = method_.flush != flush_mode::none;
    if (!flushed && !method_.rotating) return 0;
    const std::uint64_t stride = std::max(launch_.lap.total(), page);
    const std::uint64_t room = kernels_.buffer_bytes() / (flushed ? 4 : 1);
    return calls_++ % std::max<std::uint64_t>(room / stride, 1) * stride;
  }

  device& gpu_;
  reference_kernels& kernels_;
  const reference_method& method_;
  traffic_launch launch_;
  bench::settings settings_;
  std::uint64_t calls_ = 0;
};

/// The quickest sample, averaged with those that the timer cannot tell from it.
double least_of(std::vector<double> samples, double tick_ns) {
  const double bound = *std::min_element(samples.begin(), samples.end()) + 1.5 * tick_ns;
  remove_where(samples, [&](double ns) { return ns > bound; });
  return mean_of(samples).value;
}

std::uint64_t in_whole_lines(double lines) {
  return static_cast<std::uint64_t>(lines) * traffic::line;
}

}  // namespace

std::optional<reference_method> choose_reference_method(machine& m, const backend_traits& traits,
                                                        const result& measured, bool rotating) {
  const auto likeness = [&](const backend* b) {
    const backend_traits other = b->traits();
    return std::tuple{other.flushed == traits.flushed, other.captured == traits.captured,
                      other.every_stream == traits.every_stream};
  };
  reference_method method;
  for (const builtin_backend& b : m.backends()) {
    if (b.instance->traits().host_timed) continue;
    if (!method.timer || likeness(b.instance) > likeness(method.timer)) method.timer = b.instance;
  }
  if (!method.timer) return std::nullopt;

  // Persisting lines may hold any of the data, which is then as good as warm.
  const settings& config = measured.settings;
  if (traits.flushed && !config.keep_persisting_l2) method.flush = config.flush;
  if (method.timer->traits().batched) {
    method.isolated = measured.isolated || !traits.batched;
    method.batch = std::min(measured.batch, thresholds::largest_reference_batch);
  }
  method.rotating = rotating && method.flush == flush_mode::none;
  return method;
}

double reference_timer::traffic_ns(double read, double written) {
  read = std::ceil(read / traffic::line);
  written = std::ceil(written / traffic::line);
  const double room = std::floor(static_cast<double>(kernels_.buffer_bytes()) / traffic::line);
  if (read + written <= room) return time_ns({in_whole_lines(read), in_whole_lines(written)}, 1);

  // Beyond the buffer's size the caches have nothing more to give, and the time grows in
  // proportion. So two sizes with this mix of reads and writes serve for all that are larger.
  constexpr unsigned more_laps = 3;
  const double lap_read = std::round(room * (read / (read + written)));
  const traffic lap{in_whole_lines(lap_read), in_whole_lines(room - lap_read)};
  const double first_lap = time_ns(lap, 1);
  const double later_lap = (time_ns(lap, more_laps) - first_lap) / (more_laps - 1);
  return first_lap + later_lap * ((read + written) / room - 1);
}

double reference_timer::time_ns(traffic lap, unsigned laps) {
  reference_cache& known = gpu_.reference_times();
  const reference_cache::key_type key{method_.key(), lap.read, lap.written, laps};
  if (const auto found = known.find(key);
      found != known.end() &&
      found->second.sm_clock_mhz >= thresholds::reference_clock_share * sm_clock_mhz_) {
    return found->second.ns;
  }

  if (lap.total() != 0) kernels_.prepare_traffic();
  reference_time best = measure({lap, laps});
  for (std::size_t shape = 1; lap.total() != 0 && shape < traffic_launch::shapes; ++shape) {
    const reference_time other = measure({lap, laps, 0, shape});
    if (other.ns < best.ns) best = other;
  }
  return (known[key] = best).ns;
}

reference_time reference_timer::measure(const traffic_launch& launch) {
  reference_workload work{gpu_, kernels_, method_, launch};
  const std::unique_ptr<sampler> sampled = method_.timer->open(work);
  const nanoseconds overhead = sampled->overhead(method_.batch).value_or(timer_overhead{}).time;
  const auto calls = static_cast<double>(method_.batch);
  const double tick_ns = gpu_.control().timer_tick().count() / calls;

  const bool is_long = launch.lap.total() > kernels_.buffer_bytes() / 2;
  const std::size_t wanted = thresholds::reference_samples(is_long, nanoseconds{tick_ns});
  std::vector<double> samples;
  std::vector<double> clocks;
  for (std::size_t i = 0; i < wanted; ++i) {
    const auto taken = gpu_.control().take(work.stream(), i % 4, {thresholds::shortest_gate},
                                           [&] { return sampled->sample(method_.batch); });
    if (!taken) throw error{"the gate keeps timing out"};
    samples.push_back(std::max((taken->time - overhead).count() / calls, 1.0));
    clocks.push_back(taken->seen.sm_clock_mhz.value_or(sm_clock_mhz_));
  }
  return {least_of(samples, tick_ns), median(clocks)};
}

}  // namespace bench::detail
