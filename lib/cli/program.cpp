#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "process/console.hpp"
#include "ranks/line.hpp"
#include "run/run.hpp"
#include "run/runner.hpp"

#include <bench/detail/compat.hpp>
#include <bench/program.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>

namespace bench {
namespace detail {

struct program_hooks {
  std::vector<option_rule> rules;
  std::vector<function<void()>> on_parsed;
};

namespace {

/// "name" or "--name", as the user likes.
std::string long_option(std::string_view name) {
  return "--" + std::string{name.substr(std::min(name.find_first_not_of('-'), name.size()))};
}

/// Asked before parsing, because the program's own options may print while they are parsed.
bool sends_document_to_standard_output(const std::vector<std::string>& command) {
  const std::set<std::string> outputs{"--json", "--csv", "--md", "--markdown", "--trace"};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const auto equals = command[i].find('=');
    const std::string next = i + 1 < command.size() ? command[i + 1] : "";
    const std::string path = equals != std::string::npos ? command[i].substr(equals + 1) : next;
    if (outputs.count(command[i].substr(0, equals)) != 0 && names_standard_output(path))
      return true;
  }
  return false;
}

enum class measuring {
  as_asked,
  here,  ///< the caller has set this process up for the benchmarks, and will clean up after them
};

void do_without_worker(run_options& run, const std::string& why) {
  if (run.repeat > 1 || run.case_timeout.value_or(seconds{}) > seconds{}) {
    throw usage_error{"--repeat and --case-timeout need worker processes, and " + why};
  }
  run.in_process = true;
}

int run_program(const program_hooks& hooks, const std::vector<std::string>& command,
                measuring where) {
  if (sends_document_to_standard_output(command)) reserve_standard_output();
  const std::string name = std::filesystem::path{command.front()}.filename();
  std::vector<option_rule> rules = hooks.rules;
  add_nvbench_options(rules);
  options o = parse_command_line(name, {command.begin() + 1, command.end()}, rules);
  if (o.list_benchmarks || o.list_devices) reserve_standard_output();
  transport* const ranks = this_runner().ranks;
  const bool follows = ranks && ranks->rank() != 0;
  if ((o.help || o.version) && !follows) {
    write_standard_output(o.help.value_or("libbench " BENCH_VERSION "\n"));
    return 0;
  }
  for (const auto& hook : hooks.on_parsed) hook();

  const registry& registered = this_runner().registered();
  validate(registered);
  machine& m = this_machine();
  if (follows) return follow_plan(*ranks, select(o, registered, m), m);
  if (const auto document = nvbench_listing(o, registered, m)) {
    write_standard_output(*document);
    return 0;
  }
  const plan selected = select(o, registered, m);
  if (o.list) {
    if (o.run.json == "-") {
      write_standard_output(render_json_listing(selected));
    } else {
      print_text(render_listing(selected, registered, o.filter || o.run.shard));
    }
    return 0;
  }
  if (const auto socket = this_launch().worker_socket) {
    serve_supervisor(*socket, selected, m);
    // Not _Exit: profiles and users' own logs are written by exit handlers.
    if (where != measuring::here) this_runner().exit_worker(0);
    return 0;
  }
  if (where == measuring::here) {
    do_without_worker(o.run,
                      "a main that is written with NVBENCH_MAIN_BODY has none: use NVBENCH_MAIN "
                      "and its hooks");
  }
  if (ranks) do_without_worker(o.run, "ranks that are kept in step have none");
  if (o.profile) check_no_times_are_lost(o.run);
  const interrupts signals;
  outputs files{o.run};
  const int status = run_plan(selected, o.run, signals, files, m);
  return files.satisfies_scripts() ? 0 : status;
}

void dismiss_ranks(int status) try {
  transport* const ranks = this_runner().ranks;
  if (ranks && ranks->rank() == 0)
    line{*ranks}.send_to_followers(letter{letter::kind::quit, status});
} catch (const failure&) {
  return;  // The results have said that a rank was lost.
}

int run_for_adapter(std::vector<std::string> command, measuring where) {
  if (command.empty() || command.front().rfind('-', 0) == 0)
    command.emplace(command.begin(), "bench");
  try {
    return run_program({}, command, where);
  } catch (const std::exception&) {
    return compat::report_exception();
  }
}

}  // namespace

bool compat::measures_here(const std::vector<std::string>& command) {
  const auto asks = [](const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    return name == "--in-process" || name == "--profile";
  };
  return this_launch().worker_socket || std::any_of(command.begin(), command.end(), asks);
}

int compat::supervise(std::vector<std::string> command) {
  return run_for_adapter(std::move(command), measuring::as_asked);
}

int compat::measure_here(std::vector<std::string> command) {
  return run_for_adapter(std::move(command), measuring::here);
}

int compat::report_exception() {
  try {
    throw;
  } catch (const usage_error& e) {
    print_error(e.what());
    return 2;
  } catch (const std::exception& e) {
    print_error(e.what());
  } catch (...) {
    print_error("an exception that is not a std::exception");
  }
  return 1;
}

}  // namespace detail

program::program() : hooks_{new detail::program_hooks} {}

program::~program() { delete hooks_; }

program& program::option(std::string_view name, std::string_view help,
                         detail::function<void(const std::string&)> take) {
  hooks_->rules.push_back({detail::long_option(name), "VALUE", std::string{help},
                           [shared = std::make_shared<decltype(take)>(std::move(take))](
                               detail::options&, const std::string& given) { (*shared)(given); }});
  return *this;
}

program& program::flag(std::string_view name, std::string_view help, detail::function<void()> set) {
  option(name, help, [set = std::move(set)](const std::string&) { set(); });
  hooks_->rules.back().value.clear();
  return *this;
}

program& program::on_parsed(detail::function<void()> hook) {
  hooks_->on_parsed.push_back(std::move(hook));
  return *this;
}

int program::run(int argc, const char* const* argv) {
  std::vector<std::string> command{argv, argv + argc};
  if (command.empty()) command.emplace_back("bench");
  int status = 1;
  try {
    status = detail::run_program(*hooks_, command, detail::measuring::as_asked);
  } catch (const std::exception&) {
    status = detail::compat::report_exception();
    if (detail::this_launch().worker_socket) std::exit(status);
  }
  detail::dismiss_ranks(status);
  return status;
}

}  // namespace bench
