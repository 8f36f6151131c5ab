#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// The environment variable that makes a process a worker, and names its socket.
inline constexpr const char* worker_variable = "LIBBENCH_WORKER_SOCKET";

struct process_command {
  std::string executable;
  std::vector<std::string> arguments;  ///< the first is the program's name
  std::string directory;               ///< empty for the current one
};

/// How this process was started, noted before static initialisers and `main` could change it.
struct launch {
  process_command command;
  std::optional<int> worker_socket;  ///< only in a worker; its own children see no trace of it
};

const launch& this_launch();

}  // namespace bench::detail
