#pragma once

#include "cli/axis_spec.hpp"
#include "plan/plan.hpp"
#include "run/run.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

/// What one `-b` and the options after it ask for.
struct scope {
  std::string benchmark;
  std::vector<axis_spec> axes;
  std::optional<device_choice> devices;
  std::vector<std::function<void(settings&)>> edits;
};

/// A command line, parsed but not yet checked against the benchmarks.
struct options {
  std::vector<scope> scopes{1};  ///< the first names no benchmark, and applies to all
  std::optional<std::string> filter;
  std::vector<std::string> backends;
  std::optional<std::size_t> backends_scope;  ///< how many scopes there were when they were given
  std::vector<std::string> counters;
  bool profile = false;
  bool list = false;
  bool list_benchmarks = false;  ///< as nvbench's JSON
  bool list_devices = false;     ///< likewise
  bool version = false;
  std::optional<std::string> help;  ///< the text, if it was asked for
  run_options run;
};

struct option_rule {
  std::string names;  ///< "-b,--benchmark"
  std::string value;  ///< what `--help` calls it; empty for a flag, and in brackets if optional
  std::string help;
  std::function<void(options&, const std::string&)> apply;
};

struct option_group {
  std::string title;  ///< empty to keep the group out of `--help`
  std::vector<option_rule> rules;
};

std::vector<option_group> built_in_options();
/// Adds the options that nvbench's scripts pass, if the program has nvbench benchmarks.
void add_nvbench_options(std::vector<option_rule>& rules);

/// What to use instead of an option that people know from other tools, if it is one.
std::optional<std::string_view> replacement_for(std::string_view option);

/// `arguments` does not include the program's name. Throws `usage_error`.
options parse_command_line(const std::string& program, std::vector<std::string> arguments,
                           const std::vector<option_rule>& users_rules = {});

}  // namespace bench::detail
