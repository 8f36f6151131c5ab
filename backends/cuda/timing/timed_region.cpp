#include "cuda/timing/timed_region.hpp"

#include <thread>
#include <utility>

namespace bench::detail {
namespace {

// In shares of the gap between two events. That gap is steady to within the first, except in one
// sample of thousands, and the least kernel adds more than the second to it.
constexpr double jitter_share = 0.2;
constexpr double visible_share = 0.75;
/// An event that is queued on an idle stream has its time within this.
constexpr nanoseconds submission{10'000};

}  // namespace

void timed_region::shut_gate() {
  if (flushed_) flushed_->flush();
  gate_ = std::make_unique<stream_gate>(stream_);
  ticket_ = timing_.gate_.latest();
  streams_ = timing_.plan_.streams;
}

void timed_region::start_untimed() {
  shut_gate();
  if (timing_.plan_.gate && streams_ != reach::own_stream) start_part();
}

void timed_region::start(seconds linger) {
  start_splitting();
  shut_gate();
  linger_for(linger);
  start_part();
}

void timed_region::start_part() {
  const sample_plan& plan = timing_.plan_;
  if (parts_ == timing_.parts_.size()) timing_.parts_.emplace_back();
  timing_.parts_[parts_++].start(stream_, plan.gate && streams_ != reach::own_stream);
}

/// This comes before the gate is shut, because it may attach the tracer, which waits for the
/// device.
void timed_region::start_splitting() {
  const sample_plan& plan = timing_.plan_;
  splitting_ = plan.gate && plan.part != 0;
  if (!splitting_) return;
  timing_.after_each_launch([this, part = plan.part, launches = std::size_t{0}]() mutable {
    if (++launches % part == 0) split();
  });
}

/// This runs inside one of the body's CUDA calls, through which nothing may be thrown.
void timed_region::split() try {
  timing_.parts_[parts_ - 1].stop(streams_ == reach::joins_all);
  auto next = std::make_unique<stream_gate>(stream_);
  ticket_ = timing_.gate_.latest();
  start_part();
  gate_ = std::move(next);
} catch (...) {
  failed_split_ = std::current_exception();
}

void timed_region::stop_splitting() noexcept {
  if (std::exchange(splitting_, false)) timing_.after_each_launch({});
}

void timed_region::stop(seconds linger) {
  stop_splitting();
  timing_.parts_[parts_ - 1].stop(streams_ == reach::joins_all);
  timing_.seen_.covered = streams_;
  linger_for(linger);
  open_gate();
  if (failed_split_) std::rethrow_exception(failed_split_);
}

void timed_region::open_gate() {
  if (timing_.before_opening) timing_.before_opening();
  gate_.reset();
}

void timed_region::linger_for(seconds time) {
  if (time == seconds{}) return;
  lingered_ = true;
  timing_.others_.start(stream_, streams_ != reach::own_stream);
  // Waking from a sleep can take longer than the whole wait.
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
  timing_.others_.stop(streams_ == reach::joins_all);
}

/// With nothing left on other streams, the event that joins them follows like any other. Without
/// the gate, it also has to wait for the host to queue it.
nanoseconds timed_region::lateness(const stopwatch::reading& read) const {
  const bool gate_held = timing_.plan_.gate && !timing_.gate_.expired();
  const nanoseconds jitter = gate_held ? jitter_share * timing_.event_gap() + timing_.timer_tick()
                                       : read.joining + submission;
  const nanoseconds late = read.beyond - timing_.event_gap();
  return late > jitter ? late : nanoseconds{};
}

nanoseconds timed_region::elapsed() {
  const nanoseconds gap = timing_.event_gap();
  nanoseconds total{};
  nanoseconds late{};
  for (std::size_t i = 0; i < parts_; ++i) {
    const stopwatch::reading read = timing_.parts_[i].read();
    late = lateness(read);
    // Passing from another stream to the join takes about half of a gap.
    total += late > nanoseconds{} ? read.own + read.beyond - gap / 2 : read.own;
  }
  timing_.seen_.work_left |= late > visible_share * gap;
  return total - static_cast<double>(parts_ - 1) * gap;
}

bool timed_region::is_empty(nanoseconds time) const {
  return time + timing_.timer_tick() < (1 + visible_share) * timing_.event_gap();
}

bool timed_region::saw_more_work() {
  if (!lingered_) return false;
  const stopwatch::reading read = timing_.others_.read();
  return !is_empty(read.own + lateness(read) - 3 * timing_.timer_tick());
}

}  // namespace bench::detail
