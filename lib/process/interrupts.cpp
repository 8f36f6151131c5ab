#include "process/interrupts.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <cstdlib>
#include <future>

namespace bench::detail {
namespace {

std::atomic<int> noted_signal{0};
std::atomic<int> noted_event{-1};

void note(int signal) {
  const int saved = errno;
  int none = 0;
  noted_signal.compare_exchange_strong(none, signal);
  ::eventfd_write(noted_event, 1);
  errno = saved;
}

bool is_ignored(int signal) {
  struct sigaction current {};
  ::sigaction(signal, nullptr, &current);
  return current.sa_handler == SIG_IGN;
}

}  // namespace

interrupts::interrupts() : event_{checked(::eventfd(0, EFD_CLOEXEC), "cannot watch for signals")} {
  noted_event = event_.get();
  handle(SIGINT, note);
  handle(SIGTERM, note);
  for (const int signal : {SIGHUP, SIGPIPE}) {
    if (!is_ignored(signal)) handle(signal, note);  // as under nohup
  }
  // A file size limit should fail the write, as a full disk does. Unlike SIG_IGN, a handler is not
  // passed on to the worker.
  handle(SIGXFSZ, [](int) {});
  // Were it ignored, the cause of a worker's death would be thrown away.
  if (is_ignored(SIGCHLD)) handle(SIGCHLD, SIG_DFL);
}

interrupts::~interrupts() {
  for (const auto& [signal, action] : previous_) ::sigaction(signal, &action, nullptr);
}

void interrupts::handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  auto& [number, previous] = previous_.emplace_back();
  number = signal;
  ::sigaction(signal, &action, &previous);
}

void interrupts::check() {
  if (noted_signal != 0) throw interrupted{};
}

void interrupts::obey() {
  const int signal = noted_signal;
  if (signal == 0) return;
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
  std::_Exit(128 + signal);  // a container's first process is immune to its own signals
}

void interrupts::obey_if_stalled(const std::function<void()>& write) {
  auto written = std::async(std::launch::async, write);
  for (;;) {
    const bool noted = noted_signal != 0;
    if (written.wait_for(std::chrono::seconds{1}) == std::future_status::ready)
      return written.get();
    if (noted) obey();
  }
}

}  // namespace bench::detail
