#include "process/launch.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

namespace bench::detail {
namespace {

/// The supervisor learns of a worker's death by the socket closing, so no child may hold it open.
void become_worker(const process_command& command, int socket) {
  ::unsetenv(worker_variable);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  static int to_close = socket;
  ::pthread_atfork(nullptr, nullptr, [] { ::close(std::exchange(to_close, -1)); });
  if (command.arguments.empty()) return;
  // Otherwise top and nvidia-smi call it "exe".
  ::prctl(PR_SET_NAME, std::filesystem::path{command.arguments.front()}.filename().c_str());
}

launch observe_launch() {
  launch seen{{"/proc/self/exe"}};
  std::ifstream words{"/proc/self/cmdline"};
  for (std::string word; std::getline(words, word, '\0');) seen.command.arguments.push_back(word);
  std::error_code deleted;
  seen.command.directory = std::filesystem::current_path(deleted);
  if (const char* const socket = std::getenv(worker_variable)) {
    seen.worker_socket = static_cast<int>(std::strtol(socket, nullptr, 10));
    become_worker(seen.command, *seen.worker_socket);
  }
  return seen;
}

/// A custom `main` may change directory or edit its arguments, and a worker must start from the
/// original ones. This only reads them, unless the library itself started the process as a worker.
/// 101 is the earliest priority open to a program, and precedes all ordinary initialisers.
[[gnu::constructor(101)]] void before_static_initialisers() { this_launch(); }

}  // namespace

const launch& this_launch() {
  static const launch seen = observe_launch();
  return seen;
}

}  // namespace bench::detail
