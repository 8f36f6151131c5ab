#include "cli/options.hpp"
#include "compat/adapter.hpp"
#include "io/text.hpp"
#include "model/containers.hpp"
#include "process/console.hpp"

#include <memory>

namespace bench::detail {
namespace {

using text = const std::string&;

/// What nvbench's sample-count criterion takes unless it is told otherwise.
constexpr std::size_t default_sample_count = 100;

void choose_criterion(options& o, text name) {
  const auto& own = this_catalogue().criteria;
  std::vector<std::string> known{"stdrel", "entropy", "sample-count"};
  for (const auto& criterion : own) known.push_back(criterion.first);
  if (!contains(known, name)) throw usage_error{unknown_name("criterion", name, known)};
  // It displaces a count or a rule from the layers below. Going first, it spares a count given
  // here.
  auto& edits = o.scopes.back().edits;
  edits.emplace(edits.begin(), [name, &own](settings& s) {
    s.samples.reset();
    s.stop_when = nullptr;
    if (name == "sample-count") s.samples = default_sample_count;
    if (const auto make = own.find(name); make != own.end()) {
      s.stop_when = [rule = std::make_shared<compat::stopping_rule>(make->second())](
                        const sampling_progress& progress) { return (*rule)(progress); };
    }
  });
}

}  // namespace

void add_nvbench_options(std::vector<option_rule>& rules) {
  if (this_catalogue().benchmarks.empty()) return;
  rules.push_back({"--jsonbin", "FILE", "Write nvbench's JSON, and the samples beside it",
                   [](options& o, text given) {
                     if (given.empty() || given.front() == '-' || names_standard_output(given) ||
                         given == "stderr") {
                       throw usage_error{"the samples go beside it, so it must be a file"};
                     }
                     o.run.jsonbin = given;
                   }});
  rules.push_back({"--jsonlist-benches", "",
                   "List all benchmarks as nvbench's JSON, and measure nothing",
                   [](options& o, text) { o.list_benchmarks = true; }});
  rules.push_back({"--jsonlist-devices", "", "List all devices in the same way",
                   [](options& o, text) { o.list_devices = true; }});
  rules.push_back({"--stopping-criterion", "NAME",
                   "stdrel or entropy (both stop at --precision), sample-count, or your own",
                   choose_criterion});
}

}  // namespace bench::detail
