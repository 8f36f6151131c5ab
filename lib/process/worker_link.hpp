#pragma once

#include "process/channel.hpp"
#include "process/child.hpp"
#include "process/interrupts.hpp"

#include <bench/sampling.hpp>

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

/// The supervisor's hold on one worker.
class worker_link {
 public:
  /// Starts `command`, unless `in_process` leads to a worker in this process. `idle` is called
  /// several times a second while waiting.
  worker_link(std::optional<descriptor> in_process, const process_command& command,
              const interrupts& signals, std::function<void()> idle);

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
  channel channel_{descriptor{}};
  std::optional<child>
      process_;  ///< it goes first, or it would take the channel's end for a dismissal
  const interrupts* signals_;
  std::function<void()> idle_;
};

}  // namespace bench::detail
