#include "cuda/timing/timed_region.hpp"

#include <thread>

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
  gate_.emplace(stream_);
  ticket_ = timing_.gate_.latest();
  streams_ = timing_.plan_.streams;
}

void timed_region::start_untimed() {
  shut_gate();
  if (timing_.plan_.gate && streams_ != reach::own_stream) timing_.calls_.start(stream_, true);
}

void timed_region::start(seconds linger) {
  shut_gate();
  linger_for(linger);
  timing_.calls_.start(stream_, timing_.plan_.gate && streams_ != reach::own_stream);
}

void timed_region::stop(seconds linger) {
  timing_.calls_.stop(streams_ == reach::joins_all);
  timing_.seen_.covered = streams_;
  linger_for(linger);
  gate_.reset();
}

void timed_region::linger_for(seconds time) {
  if (time == seconds{}) return;
  lingered_ = true;
  timing_.others_.start(stream_, streams_ != reach::own_stream);
  std::this_thread::sleep_for(time);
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
  const stopwatch::reading read = timing_.calls_.read();
  const nanoseconds late = lateness(read);
  timing_.seen_.work_left |= late > visible_share * timing_.event_gap();
  // Passing from another stream to the join takes about half of a gap.
  return late > nanoseconds{} ? read.own + read.beyond - timing_.event_gap() / 2 : read.own;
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
