#include "schedule/subject.hpp"

namespace bench::detail {
namespace {

/// Stands between a body and a backend's timer, which can then rely on one start and one stop, and
/// on an idle device at the start.
class isolating_timer final : public timer {
 public:
  isolating_timer(timer& inner, subject& work, device* gpu)
      : inner_{inner}, work_{work}, gpu_{gpu} {}

  void start() override {
    expect(0);
    if (gpu_) {
      gpu_->synchronize();  // the reset, or the body's own preparation, may be on any stream
      work_.around().resources->take_memory_use();  // nor is their memory the call's
    }
    inner_.start();
  }
  void stop() override {
    expect(1);
    inner_.stop();
    if (gpu_) gpu_->drain(work_.stream());  // before the body queues what follows its region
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
  subject& work_;
  device* gpu_;
  int steps_ = 0;
};

struct no_timer final : timer {
  void start() override {}
  void stop() override {}
};

}  // namespace

subject::subject(const context& where, const body& timed, const fixture& around)
    : context_{where}, body_{timed}, fixture_{around} {
  profile_.timed_on = around.stream;
}

void subject::run(timer& t, std::size_t calls) {
  if (!isolated()) return body_.run(fixture_.stream, t, calls);

  if (calls != 1) throw error{"a body with a reset or a manual region is timed one call at a time"};
  if (fixture_.reset) {
    fixture_.reset(fixture_.stream);
    if (body_.manual) synchronize();
  }
  isolating_timer isolating{t, *this, context_.gpu};
  body_.run(fixture_.stream, isolating, 1);
  isolating.finish();
}

void subject::run_untimed(std::size_t calls) {
  no_timer none;
  if (!isolated()) return run(none, calls);
  for (; calls != 0; --calls) run(none, 1);
}

void subject::flush() {
  if (context_.gpu) context_.gpu->flush(stream(), context_.how);
}

void subject::synchronize() {
  if (context_.gpu) context_.gpu->synchronize();
}

}  // namespace bench::detail
