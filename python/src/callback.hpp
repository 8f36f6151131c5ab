#pragma once

#include "interrupt.hpp"

#include <nanobind/nanobind.h>

#include <memory>

namespace bench::python {

namespace nb = nanobind;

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
