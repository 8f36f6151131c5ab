#include "process/launch.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

namespace bench::detail {
namespace {

std::FILE*& reserved_output() {
  static std::FILE* file = nullptr;
  return file;
}

launch observe_launch() {
  launch seen;
  std::ifstream arguments{"/proc/self/cmdline"};
  for (std::string word; std::getline(arguments, word, '\0');) seen.command.push_back(word);
  std::error_code deleted;
  seen.directory = std::filesystem::current_path(deleted);
  if (const char* const socket = std::getenv(worker_variable)) {
    seen.worker_socket = static_cast<int>(std::strtol(socket, nullptr, 10));
  }
  return seen;
}

/// The supervisor learns of a worker's death by the socket closing, so no child may hold it open.
void become_worker(const launch& seen, int socket) {
  ::unsetenv(worker_variable);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  static int to_close = socket;
  ::pthread_atfork(nullptr, nullptr, [] { ::close(std::exchange(to_close, -1)); });
  if (seen.command.empty()) return;
  // Otherwise top and nvidia-smi call it "exe".
  ::prctl(PR_SET_NAME, std::filesystem::path{seen.command.front()}.filename().c_str());
}

bool sends_document_to_standard_output(const std::vector<std::string>& command) {
  constexpr std::array<std::string_view, 5> outputs{"--json", "--csv", "--md", "--markdown",
                                                    "--trace"};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const std::string_view word = command[i];
    const auto equals = word.find('=');
    if (std::count(outputs.begin(), outputs.end(), word.substr(0, equals)) == 0) continue;
    if (equals != std::string_view::npos
            ? names_standard_output(word.substr(equals + 1))
            : i + 1 < command.size() && names_standard_output(command[i + 1])) {
      return true;
    }
  }
  return false;
}

/// 101 is the earliest priority open to a program, and precedes all ordinary initialisers.
[[gnu::constructor(101)]] void before_static_initialisers() {
  const launch& seen = this_launch();
  if (seen.worker_socket) {
    become_worker(seen, *seen.worker_socket);
  } else if (sends_document_to_standard_output(seen.command)) {
    reserve_standard_output();
  }
}

}  // namespace

const launch& this_launch() {
  static const launch seen = observe_launch();
  return seen;
}

bool names_standard_output(std::string_view path) {
  return path == "-" || path == "stdout" || path == "/dev/stdout" || path == "/dev/fd/1" ||
         path == "/proc/self/fd/1";
}

void reserve_standard_output() {
  if (reserved_output() != nullptr) return;
  // Not flushed first: whatever is still buffered belongs on standard error too.
  reserved_output() = ::fdopen(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  if (reserved_output() != nullptr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::FILE* original_standard_output() {
  return reserved_output() != nullptr ? reserved_output() : stdout;
}

}  // namespace bench::detail
