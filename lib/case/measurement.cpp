#include "case/measurement.hpp"

#include "case/sampling.hpp"
#include "contest/claim.hpp"
#include "observe/method.hpp"
#include "observe/rehearsal.hpp"
#include "observe/warnings.hpp"
#include "sample/side_samples.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

using result_list = std::vector<result>;

/// A time that includes the host's may stand beside gated ones only if its GPU time alone would
/// have lost the race.
bool are_comparable(const result_list& results) {
  std::optional<claim> leader;
  for (const result& r : results) {
    if (r.time_ns && r.gated) leader = std::min(claim_of(r), leader.value_or(claim_of(r)));
  }
  return !leader || std::all_of(results.begin(), results.end(), [&](const result& r) {
    return !r.time_ns || r.gated ||
           (is_beaten(r) && r.busy_ns && r.busy_ns->estimate > leader->time_ns);
  });
}

/// If a variant could not be checked, a race's winner would only be the quickest of those that
/// could.
void void_race_if_unchecked(result_list& results) {
  const auto unchecked = [](const result& r) { return r.message == uncleared_output; };
  if (std::none_of(results.begin(), results.end(), unchecked)) return;
  for (result& r : results) {
    if (r.time_ns) reject(r, failed(failure_cause::check, std::string{uncleared_output}));
  }
}

/// Finds a way of timing that is right for every body of a case, because only times that were taken
/// in the same way can be compared.
class measurement {
 public:
  measurement(const context& ctx, purpose aim, std::deque<case_workload>& workloads,
              result_list blank)
      : context_{ctx}, aim_{aim}, workloads_{workloads}, blank_{std::move(blank)} {}

  result_list under(backend& chosen) {
    if (!context_.gpu) return sample(context_, chosen, aim_, false);
    result_list results = &chosen == by_timestamps() ? mostly_traced()
                          : &chosen == &by_events()  ? mostly_by_events()
                                                     : sample_alike(chosen);
    make_last_calls(results);
    context_.gpu->observer().listen_to_other_threads(true);
    return results;
  }

 private:
  /// `cold` and `cupti` take the same sample with different timers, so each can stand in where the
  /// other's is at fault.
  [[nodiscard]] backend& by_events() const { return *context_.host.backends().front().instance; }
  [[nodiscard]] backend* by_timestamps() const {
    for (const builtin_backend& b : context_.host.backends()) {
      if (b.instance->traits().every_stream && b.instance != &by_events()) return b.instance;
    }
    return nullptr;
  }

  template <class Predicate>
  bool any_body(Predicate holds) {
    return std::any_of(workloads_.begin(), workloads_.end(), [&](case_workload& work) {
      return !work.rejected() && holds(work.profile());
    });
  }

  result_list sample(const context& ctx, backend& chosen, purpose aim, bool ungated) {
    const bool split = any_body(
        [&](const body_profile& body) { return choose_method(body, chosen.traits()).part != 0; });
    for (case_workload& work : workloads_) {
      work.profile().tracer_in_use = split && !ungated;
      work.profile().rival_is_ungated = ungated;
    }
    result_list results = blank_;
    sample_together(ctx, chosen, aim, workloads_, results);
    for (case_workload& work : workloads_) work.profile().rival_is_ungated = false;
    return results;
  }

  /// If one body has to do without the gate, and so has the host's time in its own, all of them do.
  /// That may be found only while they are sampled. A race tries without it first, because the
  /// host's jitter blurs close times, and a body that waits may well be out of the running.
  result_list sample_alike(backend& chosen) {
    const auto gated = [&](const body_profile& body) {
      return choose_method(body, chosen.traits()).gated;
    };
    const auto ungated = [&](const body_profile& body) {
      return !gated(body) && !choose_method(body, chosen.traits()).refusal;
    };
    const bool all_ungated = any_body(ungated) && (aim_ != purpose::race || !any_body(gated));
    result_list results = sample(context_, chosen, aim_, all_ungated);
    return are_comparable(results) ? results : sample(context_, chosen, aim_, true);
  }

  /// Events include the hand-over to a copy engine and back, which timestamps leave out.
  result_list mostly_by_events() {
    if (auto traced = around_copies()) return *traced;
    result_list results = sample_alike(by_events());
    bool learnt = false;
    for (std::size_t i = 0; i < results.size(); ++i) {
      learnt |= look_for_host_copy(context_, workloads_[i], results[i]);
    }
    return learnt ? around_copies().value_or(results) : results;
  }

  std::optional<result_list> around_copies() {
    const auto copies = [](const body_profile& body) { return body.trace.host_copy_at_end; };
    const auto unfit = [](const body_profile& body) {
      return body.trace.graph_launches != 0 || body.trace.hidden_work || body.obstacle;
    };
    if (!by_timestamps() || !any_body(copies) || any_body(unfit)) return std::nullopt;
    result_list traced = sample_alike(*by_timestamps());
    for (result& r : traced) {
      if (r.cause == failure_cause::tracing || r.status == status::unsupported) return std::nullopt;
      r.breakdown.reset();
    }
    return misleads(traced) ? std::nullopt : std::optional{traced};
  }

  /// Timestamps can miss a part of a call, tracing can slow it, and a recording cannot be gated in
  /// parts. Events then time every body, and the trace gives only the breakdown.
  result_list mostly_traced() {
    const auto too_long = [](const body_profile& body) {
      return body.obstacle == gate_obstacle::queue_full;
    };
    result_list traced = any_body(too_long) ? trace_once() : sample_alike(*by_timestamps());
    if (!misleads(traced) && !any_body(too_long)) return traced;

    result_list results = sample_alike(by_events());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].time_ns) continue;
      results[i].breakdown = std::move(traced[i].breakdown);
      results[i].counters = std::move(traced[i].counters);
      for (const warning& w : traced[i].warnings) {
        if (concerns_trace(w) || w.code == "no-counters") results[i].warnings.push_back(w);
      }
    }
    return results;
  }

  result_list trace_once() {
    settings brief;
    brief.recheck = false;
    brief.timeout = nanoseconds{1};
    const context hurried{context_.host, context_.gpu, brief, context_.cancel};
    return sample(hurried, *by_timestamps(), purpose::measure_each, true);
  }

  static bool concerns_trace(const warning& w) {
    return w.code == "hidden-work" || w.code == "tracing-overhead";
  }
  static bool misleads(const result_list& traced) {
    return std::any_of(traced.begin(), traced.end(), [](const result& r) {
      return std::any_of(r.warnings.begin(), r.warnings.end(), concerns_trace);
    });
  }

  void make_last_calls(result_list& results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      result& r = results[i];
      if (!r.time_ns) continue;
      try {
        context_.gpu->observer().listen_to_other_threads(false);
        r.host_ns = measure_host_time(context_, workloads_[i], r).count();
        if (look_for_other_threads(context_, workloads_[i], r)) {
          r.warnings.push_back(warnings::other_thread());
        }
      } catch (...) {
        reject(r, workloads_[i].diagnose_own());
      }
    }
  }

  const context& context_;
  purpose aim_;
  std::deque<case_workload>& workloads_;
  result_list blank_;
};

}  // namespace

void measure_together(const context& ctx, backend& chosen, purpose aim,
                      std::deque<case_workload>& workloads, std::vector<result>& results) {
  results = measurement{ctx, aim, workloads, results}.under(chosen);
  if (aim == purpose::race) void_race_if_unchecked(results);
}

}  // namespace bench::detail
