#include "interrupt.hpp"

#include "run/runner.hpp"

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
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error{};
}

}  // namespace bench::python
