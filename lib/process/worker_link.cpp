#include "process/worker_link.hpp"

#include "model/format.hpp"
#include "process/console.hpp"
#include "process/process_tree.hpp"

#include <bench/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

namespace bench::detail {
namespace {

constexpr seconds idle_period{0.1};
constexpr seconds time_to_leave{30};

std::string describe(int status) {
  if (WIFEXITED(status)) return format("called exit({})", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const char* const meaning = signal == SIGKILL ? "out of host memory?" : ::strsignal(signal);
  const char* const name = ::sigabbrev_np(signal);  // a real-time signal has none
  return name != nullptr ? format("was killed by SIG{} ({})", name, meaning)
                         : format("was killed by signal {}", signal);
}

}  // namespace

worker_link::worker_link(std::optional<descriptor> in_process, const process_command& command,
                         const interrupts& signals, std::function<void()> idle)
    : channel_{in_process ? std::move(*in_process) : spawn(command)},
      signals_{&signals},
      idle_{std::move(idle)} {}

worker_link::~worker_link() { abandon(); }

descriptor worker_link::spawn(process_command command) {
  if (command.arguments.empty()) {
    throw error{"cannot start a worker without /proc; try --in-process"};
  }
  auto [ours, theirs] = channel::connected_pair();

  std::vector<char*> arguments;
  for (auto& word : command.arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string marker = format("{}={}", worker_variable, theirs.get());
  std::vector<char*> variables{marker.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  flush_standard_streams();
  const pid_t parent = ::getpid();
  process_ = checked(::fork(), "cannot start a worker");
  if (process_ == 0) {
    // Only async-signal-safe calls from here: main may have started threads.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Orphans among its descendants become its children, where `kill_process_tree` finds them.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (::getppid() != parent) ::_exit(1);
    ::fcntl(theirs.get(), F_SETFD, 0);
    // If the directory has gone, the present one will have to do.
    [[maybe_unused]] const int moved = ::chdir(command.directory.c_str());
    ::execve(command.executable.c_str(), arguments.data(), variables.data());
    ::_exit(127);
  }
  return std::move(ours);
}

void worker_link::abandon() {
  if (process_) kill_process_tree(*process_);
  kill_and_reap();
}

int worker_link::kill_and_reap() {
  int status = 0;
  if (const auto process = std::exchange(process_, std::nullopt)) {
    ::kill(*process, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(*process, &status, 0));
  }
  return status;
}

std::optional<worker_death> worker_link::listen(const std::optional<seconds>& limit,
                                                const std::function<void(const message&)>& hear) {
  using clock = std::chrono::steady_clock;
  for (seconds waited{};;) {
    while (const auto next = channel_.take()) {
      hear(*next);
      if (next->topic == topic::done) return std::nullopt;
    }
    idle_();
    const seconds allowed = process_ && limit ? *limit : seconds::max();
    if (waited >= allowed) {
      abandon();
      return worker_death{format("did not finish within {:g} s", allowed.count()), true};
    }

    const seconds wait = std::min(idle_period, allowed - waited);
    std::array<pollfd, 2> watched{{{channel_.socket(), POLLIN, 0}, {signals_->event(), POLLIN, 0}}};
    const auto before = clock::now();
    ::poll(watched.data(), watched.size(), static_cast<int>(std::ceil(wait.count() * 1000)));
    // Time spent suspended, by Ctrl-Z say, is not held against the worker.
    waited += std::min<seconds>(clock::now() - before, 2 * idle_period);

    // What has already been sent is heard before an interruption.
    const bool readable = watched[0].revents != 0;
    if (readable && channel_.fill()) continue;
    interrupts::check();
    if (!readable) continue;
    if (!process_) return worker_death{"stopped"};
    const int status = kill_and_reap();
    return worker_death{describe(status), false, status == 0};
  }
}

std::optional<std::string> worker_link::join() {
  if (!process_) return std::nullopt;
  try {
    const auto end = listen(time_to_leave, [](const message&) {});
    if (end && !end->exited_with_zero) return end->cause;
  } catch (const interrupted&) {
    kill_and_reap();
  }
  return std::nullopt;
}

}  // namespace bench::detail
