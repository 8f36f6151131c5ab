#include "benchctl/ab/programs.hpp"
#include "benchctl/commands.hpp"
#include "benchctl/output.hpp"
#include "benchctl/verdict/winning_time.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "model/units.hpp"

#include <bench/error.hpp>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <string_view>

namespace bench::detail {
namespace {

namespace fs = std::filesystem;

void check_arguments(const std::vector<std::string>& arguments) {
  for (const std::string_view word : arguments) {
    const std::string_view option = word.substr(0, word.find('='));
    if (option != "--json" && option != "--resume") continue;
    throw usage_error{format(
        "{} cannot be passed to the programs: ab chooses their result files, and --keep saves them",
        option)};
  }
}

/// Makes the folder, and returns the paths of OLD's and NEW's files in it.
std::vector<std::string> prepare_to_keep(const ab_command& command) {
  if (command.keep.empty()) return {};
  std::error_code failure;
  fs::create_directories(command.keep, failure);
  if (failure) {
    throw usage_error{format("cannot make the folder '{}': {}", command.keep, failure.message())};
  }
  std::vector<std::string> paths{fs::path{command.keep} / "old.json",
                                 fs::path{command.keep} / "new.json"};
  for (const std::string& path : paths) {
    check_output(path, {command.before, command.after});
    if (is_same_output(path, command.json) || is_same_output(path, command.markdown)) {
      throw usage_error{format("cannot write '{}': --keep saves results there", path)};
    }
  }
  return paths;
}

/// A program whose every case fails has usually met one cause, such as a machine with no GPU.
void tell_if_all_failed(const named_document& side) {
  const auto& results = side.content.results;
  for (const result& r : results) {
    if (has_time(&r)) return;
  }
  if (results.empty() || !results.front().message) return;
  print_error(
      format("{} timed nothing; {}: {}", side.name, results.front().id, *results.front().message));
}

}  // namespace

int ab_command::run() const {
  if (budget_s && !(std::isfinite(*budget_s) && *budget_s > 0)) {
    throw usage_error{"--budget must be a number of seconds above 0"};
  }
  check_arguments(arguments);
  const std::vector<std::string> kept = prepare_to_keep(*this);  // other outputs may be in it
  check_options();

  const std::time_t started = std::time(nullptr);
  experiment trial{
      {before, after}, options, budget_s ? std::optional{seconds{*budget_s}} : std::nullopt};
  bool finished = true;
  try {
    programs source{{before, after}, arguments, time};
    trial.run(source);
  } catch (const interrupted&) {
    finished = false;
    print_error("interrupted after " + count_of(trial.effort().rounds, "round"));
    if (trial.effort().rounds == 0) interrupts::obey();
  }

  for (std::size_t side = 0; side < kept.size(); ++side) {
    document doc = trial.side(side).content;
    remove_winning_times(doc);
    // A report orders runs by their starts, to the second, and the new side must come second.
    doc.run.started = format_utc(started + (side == new_side ? 1 : 0));
    doc.run.complete = doc.run.complete && finished;
    write_output(kept[side], render_json(doc));
  }
  for (const std::size_t side : {old_side, new_side}) tell_if_all_failed(trial.side(side));
  comparison outcome = trial.outcome();
  if (!finished) outcome.warnings.push_back({"incomplete", "the comparison was interrupted"});
  const int status =
      report({trial.side(old_side), trial.side(new_side), options, outcome, trial.effort()});
  interrupts::obey();
  return status;
}

}  // namespace bench::detail
