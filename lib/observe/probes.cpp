#include "observe/probes.hpp"

#include "observe/method.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

using namespace thresholds;
using selection = std::vector<const observation*>;

template <class Predicate>
std::size_t count(const selection& among, Predicate holds) {
  const auto counts = [&](const observation* o) { return static_cast<bool>(holds(*o)); };
  return static_cast<std::size_t>(std::count_if(among.begin(), among.end(), counts));
}

bool is_call(const observation& o) {
  return o.asked.calls != 0 && !o.asked.captured && !o.asked.lingers_first;
}
bool blocks(const observation& o) { return o.trace && o.trace->blocking_call; }
bool held_up(const observation& o) { return o.gate_expired || blocks(o); }
bool strays(const observation& o) { return o.trace && o.trace->stray; }

bool escapes_capture(const observation& o) {
  return o.asked.captured && !o.empty && !o.gate_expired && !o.capture_failed;
}

/// The events of an ungated call hold the host's time too, which may be mostly start-up.
seconds gpu_share(const observation& o) {
  if (o.asked.gate && !held_up(o)) return o.gpu_time;
  return o.gpu_time - o.host_time + (o.trace ? o.trace->time_waiting : seconds{});
}

/// Everything that follows from a list of observations.
class reasoning {
 public:
  reasoning(const premises& given, const observations& seen) : given_{given}, first_{seen.front()} {
    for (const observation& o : seen) {
      all_.push_back(&o);
      if (is_call(o) && &o != &first_) later_.push_back(&o);
    }
    find_stream();
    find_reach();
    find_obstacle();
    // These show the body as it will be timed.
    std::copy_if(later_.begin(), later_.end(), std::back_inserter(current_), [&](auto* o) {
      const bool could_show_wait = o->asked.gate || blocks(*o) || !can_gate();
      return could_show_wait && o->asked.stream == found_.other_stream &&
             o->asked.streams == found_.streams;
    });
    if (later_.empty() && first_is_enough()) current_.push_back(&first_);
  }

  [[nodiscard]] std::optional<probe> next() const {
    probe next{{gate(), found_.streams}, given_.calls};
    next.stream = found_.other_stream;
    const auto made = [&](auto kind) { return count(all_, kind) != 0; };
    const bool tracing = made([](auto& o) { return o.asked.traced; });

    if (!tracing && may_hide_among_others() &&
        !made([](auto& o) { return o.asked.lingers_first; })) {
      next.streams = reach::joins_all;
      next.linger = other_thread_patience;
      next.lingers_first = true;
      return next;
    }
    // Before a doubt is put down to the body, the device is watched without it. If other threads
    // are at work and the doubt remains, the tracer must then learn which they are.
    const bool learns_threads = found_.other_threads && !tracing;
    if (in_doubt() && !given_.serialised &&
        (learns_threads || !made([](auto& o) { return o.asked.calls == 0; }))) {
      next.calls = 0;
      next.linger = given_.patience;
      next.gate = shortest_gate;
      // To events, another process's turn on the GPU looks like a thread's work.
      next.traced = tracing || learns_threads || given_.traces_freely;
      return next;
    }
    next.traced = tracing || in_doubt();
    if (!settled()) {
      if (seen_to_wait() || !can_gate()) next.gate.reset();
      // A short and healthy call is watched for other threads afterwards, when that costs less.
      const bool watch_now = next.traced || first_.gpu_time > other_thread_patience;
      if (next.gate && !given_.traces_freely && watch_now) next.linger = other_thread_patience;
      return next;
    }
    // What escapes one capture may be another thread's work, and a slow capture shows nothing.
    const auto settles = [](auto& o) { return o.capture_failed || (o.asked.captured && o.empty); };
    if (may_be_captured() && !made(settles) && count(all_, escapes_capture) < 2 &&
        count(all_, [](auto& o) { return o.asked.captured; }) < awaited_occurrences) {
      next.captured = true;
      next.traced = false;
      return next;
    }
    return std::nullopt;
  }

  [[nodiscard]] conclusion conclude() const {
    conclusion found = found_;
    const observation& typical = *(found.typical = current_.back());
    found.stray = find_stray();
    const bool nothing_traced =
        typical.trace && typical.trace->operations == 0 && !typical.trace->hidden_work;
    found.no_work = !found.stray && (typical.empty || nothing_traced);
    return found;
  }

 private:
  /// The timer moves to a stream that two calls in a row have used in place of the timer's.
  void find_stream() {
    found_.other_stream = given_.stream;
    std::optional<cudaStream_t> before;
    for (const observation* o : all_) {
      if (!given_.may_move || !is_call(*o) || !o->trace) continue;
      if (before && before == o->trace->other_stream) {
        found_.other_stream = before;
        found_.on_default_stream = o->trace->other_is_default;
        return;
      }
      before = o->trace->other_stream;
    }
  }

  /// Joining every stream would add the work of other threads to the time, or the wait for a host
  /// function. Holding them would also stall those threads, and start their work with the body's.
  void find_reach() {
    // Untraced, what follows a call that left work behind may be more of that work.
    found_.other_threads = count(all_, [](auto& o) {
                             return o.other_work && (o.trace || !is_call(o) || !o.work_left);
                           }) != 0;
    if (!given_.sees_every_stream || found_.other_threads) return;
    const auto logged = count(later_, [](auto& o) { return o.stray_host_function && o.trace; });
    const auto suspected = count(later_, [](auto& o) { return o.stray_host_function; });
    found_.streams = logged != 0 || suspected >= 2 ? reach::holds_all : reach::joins_all;
  }

  /// A wait counts only if it is declared or happens twice. One may be a late module load, or a
  /// descheduled host.
  void find_obstacle() {
    const observation* before = nullptr;
    seconds quickest = seconds::max();
    for (const observation* o : later_) {
      if (!o->asked.gate && !blocks(*o)) continue;
      const bool twice = before ? held_up(*before) : blocks(first_) && outlasts(*o, budget_share);
      if (held_up(*o) && (twice || (given_.declares_waits && blocks(*o)))) {
        // A host that is merely slow does not get a quarter slower when the gate stays shut longer.
        const bool waits = blocks(*o) || given_.declares_waits || o->host_time > 1.25 * quickest;
        // The log need not show a wait that follows a full queue, so a declared one is believed.
        const bool full = blocks(*o) && o->trace->queue_full_at && !given_.declares_waits;
        found_.obstacle = full    ? gate_obstacle::queue_full
                          : waits ? gate_obstacle::host_sync
                                  : gate_obstacle::slow_host;
        found_.obstructed = o;
        return;
      }
      before = o;
      quickest = std::min(quickest, o->host_time);
    }
  }

  [[nodiscard]] std::optional<stray_work> find_stray() const {
    std::optional<stray_work> logged;
    for (const observation* o : current_) {
      if (strays(*o) && !(logged && logged->ends_late)) logged = o->trace->stray;
    }
    if (logged && logged->ends_late) return logged;

    // Events that join every stream also see what the log cannot follow. Without either, all that
    // is left is the host's guess, which other threads spoil.
    const bool believed =
        found_.streams == reach::joins_all || (!current_.back()->trace && !found_.other_threads);
    const auto late = [&](const observation& o) {
      return o.work_left && o.asked.stream == found_.other_stream;
    };
    if (believed && count(later_, late) >= 2) return stray_work{"work", logged.has_value(), true};

    if (!logged && !found_.other_threads && count(all_, escapes_capture) == 2) {
      return stray_work{"work", true};
    }
    return logged;
  }

  [[nodiscard]] bool can_gate() const { return !given_.serialised && !found_.obstacle; }

  [[nodiscard]] bool outlasts(const observation& o, double share_of_timeout) const {
    return gpu_share(o) > std::max(share_of_timeout * given_.timeout, slow_call);
  }

  /// A call that outlasts the time-out is not made again just to be watched, if it raises no doubt.
  [[nodiscard]] bool first_is_enough() const {
    return outlasts(first_, 1) && !held_up(first_) && !streams_in_doubt(first_) &&
           !(first_.trace && first_.trace->several_streams);
  }

  [[nodiscard]] bool streams_in_doubt(const observation& o) const {
    return (o.work_left && !found_.other_threads) || o.empty || strays(o) ||
           (o.trace && o.trace->other_stream);
  }

  /// Whether the work that outlasts every call may be the body's too, and not just other threads'.
  [[nodiscard]] bool may_hide_among_others() const {
    const auto ends_in_time = [](const observation& o) {
      return o.asked.calls != 0 && o.asked.streams == reach::joins_all && o.asked.gate &&
             !o.gate_expired && !o.work_left;
    };
    return found_.other_threads && given_.sees_every_stream && can_gate() &&
           count(all_, ends_in_time) == 0;
  }

  /// Other threads may explain a call that ends late, or that was held up while they were held.
  [[nodiscard]] bool in_doubt() const {
    const auto doubtful = [&](auto& o) { return held_up(o) || streams_in_doubt(o); };
    return count(found_.other_threads ? current_ : later_, doubtful) != 0 ||
           may_hide_among_others() || count(all_, [](auto& o) { return o.capture_failed; }) != 0;
  }

  /// A call that waits sits out the gate's whole time-out, so the gate stays open whenever a trace
  /// may show the wait without it.
  [[nodiscard]] bool seen_to_wait() const {
    const observation& last = later_.empty() ? first_ : *later_.back();
    return blocks(last) || (last.gate_expired && !last.asked.traced);
  }

  [[nodiscard]] seconds gate() const {
    // A first call's host time may be mostly start-up, so only some of it is believed.
    seconds host_time = std::min(first_.host_time, slow_call);
    for (const observation* o : later_) {
      if (o->gate_expired && !blocks(*o)) host_time = o->host_time;
    }
    return gate_timeout_for(host_time);
  }

  [[nodiscard]] bool settled() const {
    if (current_.empty()) return false;
    const observation& last = *current_.back();
    if (held_up(last) && !found_.obstacle) return false;
    if (in_doubt() && !last.asked.traced) return false;
    const auto traced_call = [](auto& o) { return is_call(o) && o.asked.traced; };
    const auto doubtful = [&](auto& o) { return streams_in_doubt(o); };
    if (count(current_, doubtful) != 0 && count(all_, traced_call) < 2) return false;
    // A host that was slow just once would keep the batches small.
    if (later_.size() == 1 && last.host_time > doubtful_host_time && last.gpu_time < long_call) {
      return found_.obstacle.has_value();
    }
    // A body may use its streams in turn, and join only some. Only the log can see that here.
    const bool log_alone = found_.streams == reach::own_stream && can_gate();
    const auto several = [](auto& o) { return o.trace && o.trace->several_streams; };
    return !log_alone || count(all_, several) == 0 || count(current_, strays) != 0 ||
           last.gpu_time > slow_call || current_.size() > awaited_occurrences;
  }

  /// Whether a capture is still worth trying. It also shows a body that launches its own graph.
  [[nodiscard]] bool may_be_captured() const {
    const auto& trace = current_.back()->trace;
    return given_.to_be_captured && !given_.serialised && !found_.on_default_stream &&
           found_.obstacle != gate_obstacle::host_sync && !find_stray() &&
           !current_.back()->empty && !(trace && trace->graph_launches != 0);
  }

  const premises& given_;
  const observation& first_;
  selection all_;
  selection later_;  ///< the plain calls after the first
  selection current_;
  conclusion found_;
};

}  // namespace

std::optional<probe> next_probe(const premises& given, const observations& seen) {
  if (!seen.empty()) return reasoning{given, seen}.next();
  // The first call is never gated, because it may load modules, which waits for the device.
  probe first{{std::nullopt, given.sees_every_stream ? reach::joins_all : reach::own_stream}};
  first.traced = given.traces_freely || given.declares_waits || !given.sees_every_stream;
  first.stream = given.stream;
  return first;
}

conclusion conclude(const premises& given, const observations& seen) {
  return reasoning{given, seen}.conclude();
}

nanoseconds first_call_time(const observation& first, const observation& later) {
  const bool sets_up =
      first.trace && later.trace && first.trace->operations > later.trace->operations;
  // What it left on other streams is not the body's, unless later calls are timed with theirs.
  const bool foreign =
      first.work_left && !(later.work_left && later.asked.streams == reach::joins_all);
  return sets_up || foreign ? seconds{} : gpu_share(first);
}

}  // namespace bench::detail
