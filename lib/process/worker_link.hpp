#pragma once

#include "process/channel.hpp"
#include "process/interrupts.hpp"
#include "process/launch.hpp"

#include <bench/sampling.hpp>

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace bench::detail {

/// How a worker ended without being asked to.
struct worker_death {
  std::string cause;  ///< "was killed by SIGSEGV (Segmentation fault)"
  bool timed_out = false;
  bool exited_with_zero = false;
};

/// The supervisor's hold on one worker. A worker process outlives neither this nor the thread that
/// made it.
class worker_link {
 public:
  /// Starts `command`, unless `in_process` leads to a worker in this process. `idle` is called
  /// several times a second while waiting.
  worker_link(std::optional<descriptor> in_process, const process_command& command,
              const interrupts& signals, std::function<void()> idle);
  worker_link(const worker_link&) = delete;
  worker_link& operator=(const worker_link&) = delete;
  ~worker_link();

  void send(topic about, std::string_view text) const { channel_.send(about, text); }

  /// Passes messages to `hear`, up to and including `done`. A worker process that takes longer than
  /// `limit` is killed, with all that it started; `hear` may change the limit. Throws
  /// `interrupted`.
  std::optional<worker_death> listen(const std::optional<seconds>& limit,
                                     const std::function<void(const message&)>& hear);

  /// Asks the worker to leave, without waiting.
  void dismiss() const { channel_.finish_sending(); }
  /// Waits for a dismissed worker. Returns how it ended, unless that was well.
  std::optional<std::string> join();

 private:
  descriptor spawn(process_command command);
  /// Ends a worker that is still at work, and all that it has started.
  void abandon();
  /// The wait status. A process that is already on its way out keeps its own.
  int kill_and_reap();

  std::optional<pid_t> process_;
  channel channel_;
  const interrupts* signals_;
  std::function<void()> idle_;
};

}  // namespace bench::detail
