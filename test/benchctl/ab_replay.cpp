// Runs the decisions of `benchctl ab` over recorded processes, drawn at random, and prints a line
// of JSON for each trial. bench/verdicts.py uses it.
//
//   ab_replay TRIALS THRESHOLD OLD_FOLDER NEW_FOLDER

#include "benchctl/compare/output.hpp"
#include "io/json.hpp"
#include "stand_in.hpp"

#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <set>

using namespace bench::detail;

namespace {

/// Deals a folder's result files in a random order. None is dealt twice before all have been.
class deck {
 public:
  explicit deck(const std::string& folder) {
    const std::set<std::filesystem::path> paths{std::filesystem::directory_iterator{folder}, {}};
    for (const auto& path : paths) processes_.push_back(load_document(path));
  }

  void gather() { dealt_ = 0; }

  const document& deal(std::mt19937& random) {
    if (dealt_ == processes_.size()) gather();
    if (dealt_ == 0) std::shuffle(processes_.begin(), processes_.end(), random);
    return processes_.at(dealt_++);
  }

 private:
  std::vector<document> processes_;
  std::size_t dealt_ = 0;
};

void replay(int trials, double threshold_percent, const std::array<std::string, 2>& folders) {
  std::map<std::string, deck> decks;  // one folder may serve both sides
  for (const std::string& folder : folders) decks.try_emplace(folder, folder);
  const compare_options options{threshold_percent};
  std::mt19937 random{1};
  for (int i = 0; i < trials; ++i) {
    for (auto& entry : decks) entry.second.gather();
    bench::test::stand_in source{[&](const process_request& request) {
      return decks.at(folders.at(request.side)).deal(random);
    }};
    experiment trial{folders, options, std::nullopt};
    trial.run(source);
    std::string text = comparison_json(
        {trial.side(old_side), trial.side(new_side), options, trial.outcome(), trial.effort()});
    text.erase(std::remove(text.begin(), text.end(), '\n'), text.end());
    std::cout << text << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: ab_replay TRIALS THRESHOLD OLD_FOLDER NEW_FOLDER\n";
    return 2;
  }
  try {
    replay(std::stoi(argv[1]), std::stod(argv[2]), {argv[3], argv[4]});
    return 0;
  } catch (const std::exception& e) {
    std::cerr << "ab_replay: " << e.what() << '\n';
    return 2;
  }
}
