#pragma once

#include "io/descriptor.hpp"

#include <csignal>
#include <functional>
#include <utility>
#include <vector>

namespace bench::detail {

/// Unwinds a run that a signal has asked to stop. Deliberately not a `std::exception`.
struct interrupted {};

/// While it lives, the signals that ask a program to stop are noted instead, so that results can be
/// saved first. There is at most one at a time.
class interrupts {
 public:
  interrupts();
  interrupts(const interrupts&) = delete;
  interrupts& operator=(const interrupts&) = delete;
  ~interrupts();

  /// Becomes readable when a signal is noted.
  [[nodiscard]] int event() const { return event_.get(); }
  /// Throws `interrupted` if one has been.
  static void check();
  /// Ends the process by the noted signal, if any, as shells expect.
  static void obey();
  /// Calls `write`, which may wait for ever on a pipe's reader. If a signal has been noted and it
  /// is still waiting a second later, the process ends by that signal.
  static void obey_if_stalled(const std::function<void()>& write);

 private:
  void handle(int signal, void (*handler)(int));

  descriptor event_;
  std::vector<std::pair<int, struct sigaction>> previous_;
};

}  // namespace bench::detail
