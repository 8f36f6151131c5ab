#include "interrupt.hpp"

#include "run/runner.hpp"

#include <csignal>

namespace bench::python {
namespace {

struct sigaction pythons {};

void cancel_and_pass_on(int signal) {
  detail::this_runner().cancel.request();
  pythons.sa_handler(signal);
}

}  // namespace

cancel_on_interrupt::cancel_on_interrupt() {
  struct sigaction action {};
  ::sigaction(SIGINT, nullptr, &action);
  const auto handler = action.sa_handler;
  if (handler == SIG_DFL || handler == SIG_IGN || handler == cancel_and_pass_on) return;
  if ((action.sa_flags & SA_SIGINFO) != 0) return;  // This one is not Python's.
  pythons = action;
  action.sa_handler = cancel_and_pass_on;
  installed_ = ::sigaction(SIGINT, &action, nullptr) == 0;
}

cancel_on_interrupt::~cancel_on_interrupt() {
  if (installed_) ::sigaction(SIGINT, &pythons, nullptr);
}

}  // namespace bench::python
