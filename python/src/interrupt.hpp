#pragma once

#include <nanobind/nanobind.h>

namespace bench::python {

/// While this lives, Ctrl-C cancels the measurement at once. Python alone would notice it only in
/// the next call of the body, and replaying a graph makes none.
///
/// Python's handler hears of it only in the user's own code, or when this ends. An exception at any
/// other line could leave a framework on the library's stream, or in the middle of a capture.
class cancel_on_interrupt {
 public:
  cancel_on_interrupt();
  cancel_on_interrupt(const cancel_on_interrupt&) = delete;
  cancel_on_interrupt& operator=(const cancel_on_interrupt&) = delete;
  ~cancel_on_interrupt();

 private:
  bool installed_ = false;
  bool nested_;  ///< whether the user's code in another measurement began this one
};

/// While this lives, Ctrl-C reaches Python's handler.
class interruptible {
 public:
  interruptible();
  interruptible(const interruptible&) = delete;
  interruptible& operator=(const interruptible&) = delete;
  ~interruptible();

 private:
  bool was_;
};

/// Runs Python's handlers of any signals that are pending, and throws what they raise.
void raise_pending_signals();

/// Runs the user's own code, in which Ctrl-C raises KeyboardInterrupt as usual. It needs the GIL.
/// A function that is written in C does not look for signals, so this does, before and after it.
template <class Action>
void run_users_code(Action action) {
  try {
    const interruptible scope;
    raise_pending_signals();
    action();
  } catch (const nanobind::python_error&) {
    raise_pending_signals();
    throw;
  }
  raise_pending_signals();
}

}  // namespace bench::python
