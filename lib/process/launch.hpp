#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

/// The environment variable that makes a process a worker, and names its socket.
inline constexpr const char* worker_variable = "LIBBENCH_WORKER_SOCKET";

/// How this process was started, noted before static initialisers and `main` could change it.
struct launch {
  std::vector<std::string> command;
  std::string directory;
  std::optional<int> worker_socket;  ///< only in a worker; its own children see no trace of it
};

const launch& this_launch();

/// "-", and the other ways to say it.
bool names_standard_output(std::string_view path);

/// Keeps standard output for a document: what anyone else prints there goes to standard error from
/// now on. This happens before static initialisers if the command line shows the need.
void reserve_standard_output();
/// The standard output that the process was given, reserved or not.
std::FILE* original_standard_output();

}  // namespace bench::detail
