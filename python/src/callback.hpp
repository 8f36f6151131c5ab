#pragma once

#include <nanobind/nanobind.h>

#include <memory>

namespace bench::python {

namespace nb = nanobind;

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
  } catch (const nb::python_error&) {
    raise_pending_signals();
    throw;
  }
  raise_pending_signals();
}

/// A Python callable that the scheduler may copy, call and destroy without holding the GIL.
class callback {
 public:
  /// `describe` is given any exception that the callable raises, and returns a message for it.
  callback(nb::callable function, nb::callable describe);

  /// Takes the GIL, and calls `action` with the callable. A Python exception leaves as a
  /// `bench::error`, which fails the result as a C++ body's exception would.
  template <class Action>
  auto with_gil(Action action) const {
    const nb::gil_scoped_acquire gil;
    try {
      return action(held_->function);
    } catch (const nb::python_error& raised) {
      fail(raised);
    }
  }

  void operator()() const {
    with_gil([](const nb::callable& function) { run_users_code(function); });
  }

 private:
  [[noreturn]] void fail(const nb::python_error& raised) const;

  struct objects {
    nb::callable function;
    nb::callable describe;
  };
  std::shared_ptr<const objects> held_;
};

}  // namespace bench::python
