#include "observe/case_workload.hpp"

#include <bench/rotating.hpp>

#include <algorithm>
#include <utility>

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

/// Notes how long the host spends inside a timed region.
class host_stopwatch final : public timer {
 public:
  host_stopwatch(timer& inner, machine& host) : inner_{inner}, host_{host} {}

  void start() override {
    inner_.start();
    started_ = host_.now();
  }
  void stop() override {
    elapsed = host_.now() - started_;
    inner_.stop();
  }

  seconds elapsed{};

 private:
  timer& inner_;
  machine& host_;
  seconds started_{};
};

/// Waits, as for the other ranks, between a call's preparation and its start.
class waiting_timer final : public timer {
 public:
  waiting_timer(timer& inner, const std::function<void()>& wait) : inner_{inner}, wait_{wait} {}

  void start() override {
    wait_();
    inner_.start();
  }
  void stop() override { inner_.stop(); }

 private:
  timer& inner_;
  const std::function<void()>& wait_;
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

thread_local bool before_call = false;

struct checking_early {
  checking_early() = default;
  checking_early(const checking_early&) = delete;
  checking_early& operator=(const checking_early&) = delete;
  ~checking_early() { before_call = was; }
  bool was = std::exchange(before_call, true);
};

}  // namespace

bool checking_before_call() noexcept { return before_call; }

case_workload::case_workload(const context& ctx, std::size_t variant, const body& timed,
                             const fixture& setup, const hooks& own,
                             std::function<void(const rejection&)> on_fault)
    : context_{ctx},
      variant_{variant},
      body_{timed},
      fixture_{setup},
      resets_{own.resets.empty() ? setup.resets : own.resets},
      checks_{own.checks.empty() ? setup.checks : own.checks},
      on_fault_{std::move(on_fault)} {
  profile_.isolated = timed.manual || !resets_.empty();
  profile_.rotation = setup.rotation;
  profile_.declares_waits = setup.waits;
  if (ctx.gpu) profile_.serialised_by = ctx.gpu->serialised_by();
}

void case_workload::run_on(cudaStream_t other, timer& t, std::size_t calls) {
  if (!ranks().gives_orders()) return run_here(other, t, calls);
  together({order::step::call, calls}, [&](report& /*found*/) { run_here(other, t, calls); });
}

void case_workload::run_here(cudaStream_t other, timer& t, std::size_t calls) {
  const benchmark_code running{context_.gpu};
  waiting_timer waiting{t, before_start_};
  timer& own = before_start_ ? waiting : t;
  host_stopwatch clocked{own, context_.host};
  timer& region = context_.gpu ? clocked : own;
  if (isolated()) {
    if (calls != 1)
      throw error{"a body with a reset or a manual region is timed one call at a time"};
    reset();
    if (body_.manual && !resets_.empty()) synchronize();
    isolating_timer isolating{region, *this, context_.gpu};
    body_.run(other, isolating, 1);
    isolating.finish();
  } else {
    body_.run(other, region, calls);
  }
  if (calls != 0) latest_host_time_ = clocked.elapsed / static_cast<double>(calls);

  if (!context_.gpu) return;
  const seconds now = recent_calls_.emplace_back(context_.host.now());
  while (recent_calls_.front() < now - thresholds::other_thread_patience) recent_calls_.pop_front();
}

seconds case_workload::longest_recent_pause() const {
  const seconds now = context_.host.now();
  seconds before = now - thresholds::other_thread_patience;
  seconds longest{};
  for (const seconds call : recent_calls_) {
    longest = std::max(longest, call - before);
    before = std::max(before, call);
  }
  return std::max(longest, now - before);
}

void case_workload::reset() {
  for (const auto& restore : resets_) restore(fixture_.stream);
}

void case_workload::run_untimed(std::size_t calls) {
  no_timer none;
  if (!isolated()) return run(none, calls);
  for (; calls != 0; --calls) run(none, 1);
}

void case_workload::check() {
  if (has_check()) together({order::step::check}, [&](report& /*found*/) { check_here(); });
}

void case_workload::check_here() {
  const benchmark_code running{context_.gpu};
  std::string why = "the body's output is wrong";
  try {
    const auto passes = [&](const auto& is_correct) { return is_correct(fixture_.stream); };
    if (std::all_of(checks_.begin(), checks_.end(), passes)) return;
  } catch (const std::exception& e) {
    context_.throw_if_cancelled();
    why = e.what();
  }
  if (!profile_.rehearsed && !profile_.called) {
    throw failure{failure_cause::check, "the check failed: " + why};
  }
  if (resets_.empty())
    why += ". If each call changes the next one's input, restore that in a reset";
  throw failure{failure_cause::check, "the check failed on a call made after timing: " + why};
}

void case_workload::check_again() {
  if (!has_check()) return;
  // A check that clears the output itself must first clear what other variants have left.
  if (profile_.before_any_call == body_profile::early_verdict::failed && resets_.empty())
    passes_without_call();
  run_untimed(1);
  synchronize();
  check();
}

bool case_workload::passes_without_call() {
  const auto all = together({order::step::check_without_call}, [&](report& found) {
    {
      const benchmark_code running{context_.gpu};
      reset();
    }
    synchronize();
    try {
      const checking_early early;
      check_here();
      found.passed = true;
    } catch (const failure& e) {
      if (e.cause != failure_cause::check) throw;
    }
  });
  return std::all_of(all.begin(), all.end(), [](const report& r) { return r.passed; });
}

bool case_workload::check_is_conclusive() {
  if (!profile_.first_call_only || !has_check() || resets_.empty()) return false;
  run_untimed(1);
  return !passes_without_call();
}

void case_workload::require_cleared_output() {
  // A check may clear the output itself, once it has looked at it.
  for (int tries = 0; tries < 2; ++tries) {
    if (!passes_without_call()) return;
  }
  throw failure{failure_cause::check, std::string{uncleared_output}};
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
