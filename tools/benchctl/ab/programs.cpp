#include "benchctl/ab/programs.hpp"

#include "benchctl/ab/filter.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iostream>
#include <system_error>
#include <thread>
#include <utility>

namespace bench::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto poll_interval = 5ms;
constexpr const char* results_name = "results.json";

/// A running program. It leads a process group, so that stopping it stops what a wrapper started.
class child {
 public:
  child(std::vector<std::string> command, const fs::path& log) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);

    posix_spawn_file_actions_t files;
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ::posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int cause = ::posix_spawnp(&id_, words[0], &files, &attributes, words.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
    if (cause == 0) return;
    throw usage_error{format("cannot run '{}': {}{}", command[0],
                             std::generic_category().message(cause),
                             cause == ENOEXEC ? "; a script needs a #! line" : "")};
  }
  child(const child&) = delete;
  child& operator=(const child&) = delete;

  /// A wrapper gets a moment to pass SIGTERM on, as to a container or a cluster's job.
  ~child() {
    if (ended()) return;
    ::kill(-id_, SIGTERM);
    for (auto waited = 0ms; waited < 500ms && !ended(); waited += poll_interval) {
      std::this_thread::sleep_for(poll_interval);
    }
    ::kill(-id_, SIGKILL);
    if (!ended_) ::waitpid(id_, nullptr, 0);
  }

  bool ended() {
    ended_ = ended_ || ::waitpid(id_, &status_, WNOHANG) != 0;
    return ended_;
  }

  [[nodiscard]] std::string how_it_ended() const {
    return WIFSIGNALED(status_)
               ? format("was ended by a signal ({})", ::strsignal(WTERMSIG(status_)))
               : format("exited with status {}", WEXITSTATUS(status_));
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
  bool ended_ = false;
};

fs::path make_temporary_folder() {
  std::error_code failure;
  const fs::path parent = fs::temp_directory_path(failure);
  if (failure) throw std::system_error{failure, "cannot use the folder that TMPDIR names"};
  std::string name = fs::absolute(parent / "benchctl-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), "cannot make the folder " + name};
  }
  return name;
}

/// The end of what a program printed, as a clause to end a message with.
std::string last_words(const fs::path& log) {
  constexpr std::size_t most_lines = 3;
  constexpr std::size_t longest_line = 300;
  std::deque<std::string> lines;
  std::ifstream file{log};
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) lines.push_back(line.substr(0, longest_line));
    if (lines.size() > most_lines) lines.pop_front();
  }
  std::string text;
  for (const std::string& line : lines)
    text += (text.empty() ? ", after printing: " : " / ") + line;
  return text;
}

bool progress_can_be_shown() {
  const char* const type = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (type == nullptr || std::string_view{type} != "dumb");
}

}  // namespace

programs::programs(std::array<std::string, 2> names, std::vector<std::string> arguments,
                   judged_time time)
    : names_{std::move(names)},
      arguments_{std::move(arguments)},
      time_{time},
      folder_{make_temporary_folder()},
      on_terminal_{progress_can_be_shown()} {}

programs::~programs() {
  if (!progress_.empty()) std::cerr << "\r\033[K" << std::flush;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

seconds programs::elapsed() const { return std::chrono::steady_clock::now() - started_; }

std::vector<std::string> programs::command_for(const process_request& request) const {
  const std::string& name = names_.at(request.side);
  std::error_code absent;
  const bool is_here = name.find('/') == std::string::npos && fs::is_regular_file(name, absent);
  std::vector<std::string> command{is_here ? "./" + name : name};
  command.insert(command.end(), arguments_.begin(), arguments_.end());
  command.insert(command.end(), {"-q", "--json", folder_ / results_name});

  // These come last, and so replace the user's own. A shard is cut after filtering, and the cases
  // that are named here are already within it.
  const std::string filter = request.cases.empty() ? "" : filter_for_cases(request.cases);
  if (filter.empty()) return command;
  command.insert(command.end(), {"--filter", filter});
  if (sharded_.at(request.side)) command.insert(command.end(), {"--shard", "0/1"});
  return command;
}

void programs::show_progress(const process_request& request) {
  if (!on_terminal_) return;
  const std::string line =
      format("[round {}, {:.0f} s] {}{}", request.round, elapsed().count(),
             request.round > 1 ? format("{} undecided; ", request.undecided) : "",
             printable(names_.at(request.side)));
  // Wrapping is off meanwhile, so that the terminal cuts a long line.
  if (std::exchange(progress_, line) != line) {
    std::cerr << "\r\033[?7l" + line + "\033[K\033[?7h" << std::flush;
  }
}

process_outcome programs::run(const process_request& request) {
  const fs::path results = folder_ / results_name;
  const fs::path log = folder_ / "output.txt";
  fs::remove(results);
  interrupts::check();
  child process{command_for(request), log};
  while (!process.ended()) {
    interrupts::check();
    if (request.deadline && elapsed() >= *request.deadline) return {std::nullopt, "", true};
    show_progress(request);
    std::this_thread::sleep_for(poll_interval);
  }

  // The exit status alone says little: it is 1 whenever one case fails.
  process_outcome outcome;
  std::string problem = "wrote no results to its --json file";
  if (fs::exists(results)) {
    try {
      outcome.results = load_document(results);
      choose_time(*outcome.results, time_);
      sharded_.at(request.side) |= outcome.results->run.shard.has_value();
      if (outcome.results->run.complete) return outcome;
      problem = "did not finish its run";
    } catch (const usage_error& e) {
      problem = format("wrote results that cannot be read ({})", e.what());
    }
  }
  outcome.failure = format("{} and {}{}", problem, process.how_it_ended(), last_words(log));
  return outcome;
}

}  // namespace bench::detail
