#include "process/child.hpp"

#include "io/descriptor.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "process/console.hpp"

#include <bench/error.hpp>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <vector>

namespace bench::detail {
namespace {

namespace fs = std::filesystem;

/// Zero if the process has gone.
pid_t parent_of(const fs::path& folder) {
  std::ifstream status{folder / "status"};
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("PPid:", 0) == 0) return static_cast<pid_t>(std::strtol(&line[5], nullptr, 10));
  }
  return 0;
}

/// A process group would be simpler, but a worker in a group of its own could not read the
/// terminal, and Ctrl-Z would not stop it.
void kill_process_tree(pid_t root) {
  // Each is stopped when it is found, so that it can neither fork nor leave orphans.
  std::vector<pid_t> tree{root};
  ::kill(root, SIGSTOP);
  for (std::size_t known = 0; known != tree.size();) {
    known = tree.size();
    std::error_code ignored;
    for (fs::directory_iterator entry{"/proc", ignored}, end; entry != end;
         entry.increment(ignored)) {
      const auto id =
          static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
      if (id <= 0 || contains(tree, id) || !contains(tree, parent_of(entry->path()))) continue;
      ::kill(id, SIGSTOP);
      tree.push_back(id);
    }
  }
  for (const pid_t id : tree) ::kill(id, SIGKILL);
}

/// Readies a forked process for `exec`, and returns false if that fails. The parent may have
/// threads, so only calls that are async-signal-safe are made.
bool prepare(const process_command& command, const child_options& options) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Orphans among its descendants become its children, where `kill_process_tree` finds them.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (options.worker_socket) ::fcntl(*options.worker_socket, F_SETFD, 0);
  // If the directory has gone, the present one will have to do.
  [[maybe_unused]] const int moved = ::chdir(command.directory.c_str());
  if (options.log.empty()) return true;
  const int log = ::open(options.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return log >= 0 && ::dup2(log, STDOUT_FILENO) >= 0 && ::dup2(log, STDERR_FILENO) >= 0 &&
         ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
         ::setpgid(0, 0) == 0;
}

}  // namespace

child::child(process_command command, const child_options& options)
    : leads_group_{!options.log.empty()} {
  std::vector<char*> arguments;
  for (auto& word : command.arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string marker = format("{}={}", worker_variable, options.worker_socket.value_or(-1));
  std::vector<char*> variables;
  if (options.worker_socket) variables.push_back(marker.data());
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  // A successful `exec` closes this pipe. Otherwise the child writes the cause to it.
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "cannot start a process");
  const descriptor from_child{ends[0]};
  descriptor to_parent{ends[1]};
  flush_standard_streams();
  const pid_t parent = ::getpid();
  id_ = checked(::fork(), "cannot start a process");
  if (id_ == 0) {
    if (prepare(command, options) && ::getppid() == parent) {
      ::execvpe(command.executable.c_str(), arguments.data(), variables.data());
    }
    [[maybe_unused]] const auto written = ::write(to_parent.get(), &errno, sizeof errno);
    ::_exit(127);
  }
  to_parent.close();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(from_child.get(), &cause, sizeof cause)) <= 0) return;
  end();
  throw error{format("cannot run '{}': {}", command.executable, std::strerror(cause))};
}

child::~child() {
  using namespace std::chrono_literals;
  if (has_ended()) return;
  if (leads_group_) {
    // A wrapper gets a moment to pass SIGTERM on, as to a container or a cluster's job.
    ::kill(-id_, SIGTERM);
    for (auto left = 500ms; left > 0ms && !has_ended(); left -= 5ms)
      std::this_thread::sleep_for(5ms);
    ::kill(-id_, SIGKILL);
  } else {
    kill_process_tree(id_);
  }
  end();
}

bool child::has_ended() {
  if (int status = 0; !status_ && ::waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

void child::end() {
  if (status_) return;
  ::kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(id_, &status_.emplace(), 0));
}

bool child::exited_with(int code) const {
  const int status = status_.value();
  return WIFEXITED(status) && WEXITSTATUS(status) == code;
}

bool child::was_killed() const {
  const int status = status_.value();
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

std::string child::how_it_ended() const {
  const int status = status_.value();
  if (WIFEXITED(status)) return format("called exit({})", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const char* const meaning = signal == SIGKILL ? "out of host memory?" : ::strsignal(signal);
  // glibc knows these names only from 2.32 on.
  static const std::map<int, const char*> names{
      {SIGABRT, "ABRT"}, {SIGALRM, "ALRM"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGHUP, "HUP"},
      {SIGILL, "ILL"},   {SIGINT, "INT"},   {SIGKILL, "KILL"}, {SIGPIPE, "PIPE"}, {SIGQUIT, "QUIT"},
      {SIGSEGV, "SEGV"}, {SIGSYS, "SYS"},   {SIGTERM, "TERM"}, {SIGTRAP, "TRAP"}, {SIGUSR1, "USR1"},
      {SIGUSR2, "USR2"}, {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}};
  const auto name = names.find(signal);
  return name != names.end() ? format("was killed by SIG{} ({})", name->second, meaning)
                             : format("was killed by signal {}", signal);
}

}  // namespace bench::detail
