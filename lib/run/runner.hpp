#pragma once

#include "case/job.hpp"
#include "model/document.hpp"
#include "model/failure.hpp"
#include "plan/registry.hpp"
#include "process/launch.hpp"
#include "ranks/team.hpp"
#include "run/turn.hpp"

#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <optional>

namespace bench::detail {

/// All that the library keeps from one call to the next, apart from the machine.
class runner {
 public:
  /// Marks a stretch of measuring in this process. When the outermost one ends, the machine gives
  /// back what it has borrowed.
  class session {
   public:
    explicit session(runner& owner);
    session(const session&) = delete;
    session& operator=(const session&) = delete;
    ~session();

   private:
    runner& owner_;
  };

  /// Gives a job the ranks. While this lives, they are not given to a measurement within the job.
  class loan_of_ranks {
   public:
    loan_of_ranks(runner& owner, job& j);
    loan_of_ranks(const loan_of_ranks&) = delete;
    loan_of_ranks& operator=(const loan_of_ranks&) = delete;
    ~loan_of_ranks() { owner_.ranks = ranks_; }

   private:
    runner& owner_;
    transport* ranks_;
  };

  /// Waits until no other thread is inside `bench::measure`.
  [[nodiscard]] auto take_turn() { return std::unique_lock{turn_}; }
  /// Cancels any other thread's measurement, and keeps the turn for good. For a process that is
  /// about to exit.
  void end_other_threads_turns();

  /// Calls `action` with the registry, which no other thread may change meanwhile.
  template <class Action>
  decltype(auto) with_registry(Action action) {
    const std::lock_guard lock{registry_mutex_};
    return action(registry_);
  }
  /// For `program::run`, during which nothing more is registered.
  [[nodiscard]] const registry& registered() const { return registry_; }
  /// Forgets all benchmarks, hooks and backends. Throws `error` while measuring.
  void clear_registry();

  /// Starts a worker, whose own process must call `program::run` and so arrive at the same plan.
  /// Unless this is set, the program is started again as it was started itself.
  std::optional<process_command> worker_command;
  /// Ends a worker's process once its work is done. An interpreter has a way of its own.
  void (*exit_worker)(int status) = std::exit;
  /// The files that hold an interpreted program's own code.
  std::vector<std::string> source_files;
  /// Those of the innermost `bench::in_step`, or null.
  transport* ranks = nullptr;
  /// See `job::watch_collectives`. The Python package sets it.
  std::function<collective_watch()> watch_collectives;
  /// Stops the measuring that is under way in this process. The next session clears it.
  cancellation cancel;

 private:
  registry registry_;
  std::mutex registry_mutex_;
  turn turn_{cancel, seconds{20}};
  std::size_t sessions_ = 0;  ///< guarded by `turn_`
};

runner& this_runner();

/// When, where and by what command a run that starts now is made.
run_info describe_run();

}  // namespace bench::detail
