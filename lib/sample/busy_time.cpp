#include "sample/busy_time.hpp"

#include "platform/thresholds.hpp"
#include "stats/estimate.hpp"
#include "stats/stopping.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// A workload that flushes L2 before each timed region. The flush has to follow the reset, which
/// would otherwise leave the inputs in the cache.
class flushed_workload final : public workload {
 public:
  explicit flushed_workload(workload& inner) : inner_{inner} {}

  void run(timer& t, std::size_t calls) override {
    flushing_timer flushing{t, inner_};
    inner_.run(flushing, calls);
  }
  void flush() override { inner_.flush(); }
  void synchronize() override { inner_.synchronize(); }
  [[nodiscard]] cudaStream_t stream() const override { return inner_.stream(); }
  [[nodiscard]] bool isolated() const override { return inner_.isolated(); }
  [[nodiscard]] bool launches_graph() const override { return inner_.launches_graph(); }
  [[nodiscard]] const bench::settings& settings() const override { return inner_.settings(); }

 private:
  struct flushing_timer final : timer {
    flushing_timer(timer& t, workload& w) : inner{t}, work{w} {}
    void start() override {
      work.flush();
      work.synchronize();
      inner.start();
    }
    void stop() override { inner.stop(); }
    timer& inner;
    workload& work;
  };

  workload& inner_;
};

/// The rehearsal traced one call, whose GPU time varies no more than the whole time does.
interval from_rehearsal(nanoseconds busy, const timing& whole) {
  interval known{busy.count()};
  if (!whole.ci_high || !whole.stddev) return known;
  const double half_width = std::max(*whole.ci_high - whole.estimate, 2 * *whole.stddev);
  known.ci_low = lower_end(known.estimate, half_width);
  known.ci_high = known.estimate + half_width;
  return known;
}

}  // namespace

std::optional<interval> measure_busy_time(const context& ctx, const sample_source& source,
                                          const timing& whole) {
  using namespace thresholds;
  case_workload& work = source.work();
  const body_profile& body = work.profile();
  if (body.operations.value_or(0) == 0) return std::nullopt;
  if (source.call_time() >= slow_call) return from_rehearsal(body.busy_time, whole);

  flushed_workload cold{work};
  const seconds start = ctx.host.now();
  const sample_layout layout{ctx.gpu->timer_tick().count()};
  settings precise;  // The user's own count or rule is for the samples of the whole time.
  precise.precision_percent = ctx.config.precision_percent;
  precise.precision_floor = ctx.config.precision_floor;
  stopping rule{precise, 0};
  std::vector<double> busy_ns;
  const auto has_enough = [&] {
    const seconds spent = ctx.host.now() - start;
    return spent > (busy_ns.size() < repeatedly ? slow_call : ungated_patience) ||
           rule.check(busy_ns, spent, layout);
  };
  do {
    ctx.throw_if_cancelled();
    const observed_call call = source.flushed() ? ctx.gpu->observe(cold, std::nullopt, 1)
                                                : ctx.gpu->observe(work, std::nullopt, 1);
    if (!call.traced) return std::nullopt;
    busy_ns.push_back(nanoseconds{call.gpu_time}.count());
  } while (!has_enough());

  const timing busy = summarize(busy_ns, 0, layout);
  if (busy.estimate <= 0) return std::nullopt;
  return interval{busy.estimate, busy.ci_low, busy.ci_high};
}

}  // namespace bench::detail
