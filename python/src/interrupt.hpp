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

/// Runs the user's own code, in which Ctrl-C raises KeyboardInterrupt as usual. It needs the GIL.
template <class Action>
void run_users_code(Action action) {
  {
    const interruptible scope;
    action();
  }
  // A function that is written in C leaves the signal pending.
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error{};
}

}  // namespace bench::python
