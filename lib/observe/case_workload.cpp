#include "observe/case_workload.hpp"

namespace bench::detail {
namespace {

/// Stands between a body and a backend's timer, which can then rely on one start and one stop, and
/// on an idle device at the start.
class isolating_timer final : public timer {
 public:
  isolating_timer(timer& inner, case_workload& work, device* gpu)
      : inner_{inner}, work_{work}, gpu_{gpu} {}

  void start() override {
    expect(0);
    if (gpu_) {
      // The reset, or the body's own preparation, may be on any stream. Neither its time nor its
      // memory belongs to the call.
      gpu_->synchronize();
      work_.setup().resources->take_memory_use();
    }
    inner_.start();
  }
  void stop() override {
    expect(1);
    inner_.stop();
    if (gpu_)
      gpu_->control().drain(work_.stream());  // before the body queues what follows its region
  }
  void finish() {
    expect(2);
    work_.synchronize();
  }

 private:
  void expect(int step) {
    if (steps_++ != step)
      throw error{"the body must call timer.start() and then stop(), once each"};
  }

  timer& inner_;
  case_workload& work_;
  device* gpu_;
  int steps_ = 0;
};

/// While the benchmark's own code runs, it may have other threads launch for it.
class benchmark_code {
 public:
  explicit benchmark_code(device* gpu) : gpu_{gpu} {
    if (gpu_) gpu_->observer().allow_other_threads(true);
  }
  benchmark_code(const benchmark_code&) = delete;
  benchmark_code& operator=(const benchmark_code&) = delete;
  ~benchmark_code() {
    if (gpu_) gpu_->observer().allow_other_threads(false);
  }

 private:
  device* gpu_;
};

struct no_timer final : timer {
  void start() override {}
  void stop() override {}
};

}  // namespace

case_workload::case_workload(const context& ctx, const body& timed, const fixture& setup,
                             const hooks& own, std::function<void(const rejection&)> on_fault)
    : context_{ctx},
      body_{timed},
      fixture_{setup},
      reset_{own.reset ? own.reset : setup.reset},
      check_{own.check ? own.check : setup.check},
      on_fault_{std::move(on_fault)} {
  profile_.isolated = timed.manual || reset_;
  profile_.rotation = setup.rotation;
  profile_.declares_waits = setup.waits;
  if (ctx.gpu) profile_.serialised_by = ctx.gpu->serialised_by();
}

void case_workload::run_on(cudaStream_t other, timer& t, std::size_t calls) {
  const benchmark_code running{context_.gpu};
  if (!isolated()) return body_.run(other, t, calls);

  if (calls != 1) throw error{"a body with a reset or a manual region is timed one call at a time"};
  if (reset_) {
    reset_(fixture_.stream);
    if (body_.manual) synchronize();
  }
  isolating_timer isolating{t, *this, context_.gpu};
  body_.run(other, isolating, 1);
  isolating.finish();
}

void case_workload::run_untimed(std::size_t calls) {
  no_timer none;
  if (!isolated()) return run(none, calls);
  for (; calls != 0; --calls) run(none, 1);
}

void case_workload::check() const {
  const benchmark_code running{context_.gpu};
  if (!check_ || check_()) return;
  const bool later = profile_.rehearsed || profile_.called;
  throw failure{
      failure_cause::check,
      std::string{later ? "the check failed on a call made after timing" : "the check failed"} +
          ": the body's output is wrong"};
}

void case_workload::check_again() {
  if (!check_) return;
  run_untimed(1);
  synchronize();
  check();
}

rejection case_workload::diagnose_own() {
  rejection why = diagnose(context_);
  if (why.cause == failure_cause::device_lost && on_fault_) on_fault_(why);
  return why;
}

void case_workload::flush() {
  if (context_.gpu) context_.gpu->flush(stream(), context_.config);
}

void case_workload::synchronize() {
  if (context_.gpu) context_.gpu->synchronize();
}

}  // namespace bench::detail
