#include "process/process_tree.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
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

}  // namespace

void kill_process_tree(pid_t root) {
  // Each is stopped when it is found, so that it can neither fork nor leave orphans.
  std::vector<pid_t> tree{root};
  ::kill(root, SIGSTOP);
  const auto in_tree = [&](pid_t id) { return std::count(tree.begin(), tree.end(), id) != 0; };
  for (std::size_t known = 0; known != tree.size();) {
    known = tree.size();
    std::error_code ignored;
    for (fs::directory_iterator entry{"/proc", ignored}, end; entry != end;
         entry.increment(ignored)) {
      const auto id =
          static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
      if (id <= 0 || in_tree(id) || !in_tree(parent_of(entry->path()))) continue;
      ::kill(id, SIGSTOP);
      tree.push_back(id);
    }
  }
  for (const pid_t id : tree) ::kill(id, SIGKILL);
}

}  // namespace bench::detail
