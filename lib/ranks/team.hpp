#pragma once

#include "model/failure.hpp"
#include "ranks/line.hpp"
#include "ranks/messages.hpp"

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace bench::detail {

/// Returns the ranks with which the benchmark's code has made a collective so far, if any. If it is
/// too late to join them, it aborts them and throws instead.
using collective_watch = std::function<std::shared_ptr<transport>(bool too_late)>;

/// Thrown on any rank but the first, so that it leaves its own scheduler.
struct must_follow {};

/// The ranks that measure one case. Rank 0 schedules, and the others follow its orders.
///
/// A round goes: all ranks `arrive`; rank 0 takes steps `together` with those that `follow`; it
/// calls `finish`. Without ranks, steps are simply taken.
class team {
 public:
  using step = std::function<void(report&)>;

  /// `given` may be null.
  explicit team(transport* given);

  [[nodiscard]] bool joined() const { return line_.has_value(); }
  [[nodiscard]] bool leads() const { return !line_ || line_->rank() == 0; }

  /// Begins a round, if there are ranks. `plan` must be the same on all. Throws `must_follow`, or
  /// on rank 0 the first rank's reason not to go on, which may be `own`.
  void arrive(const std::string& plan, const std::optional<rejection>& own = {});
  /// Without ranks, `notice` will look for some with this.
  void watch(collective_watch collectives) { collectives_ = std::move(collectives); }
  /// Arrives after all, if a collective has been made. Until then the ranks may take different
  /// steps, so this must directly follow the first call of any of the benchmark's code. `event` is
  /// anything that must have happened on all ranks alike.
  void notice(const std::string& event = {});
  /// Throws if a measurement without ranks has made a collective after all.
  void require_no_collective();

  /// Returns each rank's report, or throws what one of them did. What a step does in turn is a part
  /// of it, and is not ordered again.
  std::vector<report> together(const order& given, const step& take, std::string_view text = {});
  /// Whether a step that is taken now would be ordered.
  [[nodiscard]] bool gives_orders() const { return line_ && !in_step_; }
  /// Within a step, waits for the other ranks, and returns on all at the same instant.
  void meet();
  /// Returns the results, once they have been sent.
  std::string finish(std::string results);

  /// Carries out orders, and returns what rank 0 finishes with.
  std::string follow(const std::function<void(const order&, const std::string&, report&)>& obey);

 private:
  using clock = std::chrono::steady_clock;

  /// What one rank has answered to a step.
  struct answer {
    report found;
    std::string text;
    std::optional<rejection> failed;
  };

  void join(transport& carrier);
  answer attempt(const step& take, std::exception_ptr& thrown);
  void send(const answer& own);
  /// Returns whether the rank is waiting in `meet`, and has not answered yet.
  bool hear(int rank);
  std::vector<answer> gather(answer own);
  void compare_clocks();

  std::shared_ptr<transport> noticed_;
  std::optional<line> line_;
  collective_watch collectives_;
  std::string plan_;
  bool in_step_ = false;
  clock::time_point step_began_ = clock::now();
  std::vector<std::optional<answer>> answers_;
  std::vector<clock::duration> offsets_;  ///< of each rank's clock from the first's
  clock::duration notice_{};              ///< time enough for a letter to reach every rank
};

}  // namespace bench::detail
