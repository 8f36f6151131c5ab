#pragma once

#include "observe/case_workload.hpp"

#include <deque>

namespace bench::detail {

/// Finds which variants' checks fail while there is no output yet. If such a check later passes
/// before its variant has been called, it is looking at another's output.
void check_before_any_call(std::deque<case_workload>& variants);

/// Makes the body's first call, runs its check, and watches further calls to fill in its profile.
/// Throws for a body that no backend could time.
void rehearse(const context& ctx, case_workload& work);

/// Makes the body's first call, and assumes that it is otherwise like `model`, which has been
/// rehearsed. A race does this for most variants, and rehearses only its contenders. If the model
/// needs more than plain gated sampling, the body is rehearsed after all.
void call_unrehearsed(const context& ctx, case_workload& work, const body_profile& model);

/// Samples that have left work on other streams, or held none at all.
struct suspect_samples {
  probe taken_as;
  std::size_t one_in = 1;
  seconds apart{};
  bool habitual = false;  ///< Events have shown work left in too many of them to be chance.
};

/// Watches the body again to find whose work that was, and brings its profile up to date. Returns
/// false if nothing came of it. Throws if the body no longer queues any work.
bool watch_again(const context& ctx, case_workload& work, const suspect_samples& samples);

/// The hand-over to a copy engine wanders, so a short call whose samples do may have a
/// host copy at one end. If it has not been traced, this does that, and returns whether it has one.
bool look_for_host_copy(const context& ctx, case_workload& work, const result& timed);

/// Returns whether another thread is queueing work, such as some that the body has handed to it.
/// This makes one more call, which must follow the samples closely.
bool look_for_other_threads(const context& ctx, case_workload& work, const result& timed);

/// Settles whether only the first call did the work, now that later ones have been timed. If slow
/// calls come again, the first was merely one of them.
void judge_first_call(body_profile& profile, const std::vector<double>& calls_ns,
                      std::size_t batch);

}  // namespace bench::detail
