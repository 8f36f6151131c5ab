#include "callback.hpp"

#include "run/runner.hpp"

#include <bench/error.hpp>

#include <nanobind/stl/string.h>

#include <atomic>
#include <csignal>

namespace bench::python {
namespace {

struct sigaction pythons {};
std::atomic<bool> held_back{false};
std::atomic<bool> in_users_code{false};

void pass_on() {
  if (held_back.exchange(false)) pythons.sa_handler(SIGINT);
}

void on_interrupt(int /*signal*/) {
  detail::this_runner().cancel.request();
  held_back = true;
  if (in_users_code) pass_on();
}

}  // namespace

cancel_on_interrupt::cancel_on_interrupt() : nested_{in_users_code.exchange(false)} {
  struct sigaction action {};
  ::sigaction(SIGINT, nullptr, &action);
  const auto handler = action.sa_handler;
  if (handler == SIG_DFL || handler == SIG_IGN || handler == on_interrupt) return;
  if ((action.sa_flags & SA_SIGINFO) != 0) return;  // This one is not Python's.
  pythons = action;
  action.sa_handler = on_interrupt;
  installed_ = ::sigaction(SIGINT, &action, nullptr) == 0;
}

cancel_on_interrupt::~cancel_on_interrupt() {
  if (installed_) ::sigaction(SIGINT, &pythons, nullptr);
  in_users_code = nested_;
  pass_on();
}

interruptible::interruptible() : was_{in_users_code.exchange(true)} { pass_on(); }

interruptible::~interruptible() { in_users_code = was_; }

void raise_pending_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error{};
}

callback::callback(nb::callable function, nb::callable describe)
    : held_{new objects{std::move(function), std::move(describe)}, [](const objects* held) {
              const nb::gil_scoped_acquire gil;
              delete held;
            }} {}

void callback::fail(const nb::python_error& raised) const {
  // Ctrl-C ends all measuring. Whether SystemExit does is for `describe` to decide.
  if (raised.matches(PyExc_KeyboardInterrupt)) detail::this_runner().cancel.request();
  throw error{nb::cast<std::string>(held_->describe(raised.value()))};
}

}  // namespace bench::python
