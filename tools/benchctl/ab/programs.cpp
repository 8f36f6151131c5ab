#include "benchctl/ab/programs.hpp"

#include "benchctl/ab/filter.hpp"
#include "io/json.hpp"
#include "model/format.hpp"
#include "process/child.hpp"

#include <bench/error.hpp>

#include <cerrno>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <system_error>
#include <thread>
#include <utility>

namespace bench::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto poll_interval = 5ms;
constexpr const char* results_name = "results.json";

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

}  // namespace

programs::programs(std::array<std::string, 2> names, std::vector<std::string> arguments,
                   judged_time time)
    : names_{std::move(names)},
      arguments_{std::move(arguments)},
      time_{time},
      folder_{make_temporary_folder()} {}

programs::~programs() {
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
  const std::string line =
      format("[round {}, {:.0f} s] {}{}", request.round, elapsed().count(),
             request.round > 1 ? format("{} undecided; ", request.undecided) : "",
             names_.at(request.side));
  if (std::exchange(shown_, line) != line) progress_.show(line);
}

process_outcome programs::run(const process_request& request) {
  const fs::path results = folder_ / results_name;
  const fs::path log = folder_ / "output.txt";
  fs::remove(results);
  interrupts::check();
  const std::vector<std::string> words = command_for(request);
  child process{{words.front(), words}, {std::nullopt, log}};
  while (!process.has_ended()) {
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
