#include "cli/listing.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "process/console.hpp"
#include "run/run.hpp"
#include "run/runner.hpp"
#include "run/worker.hpp"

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

int run_program(const program_hooks& hooks, const std::vector<std::string>& command) {
  if (sends_document_to_standard_output(command)) reserve_standard_output();
  const std::string name = std::filesystem::path{command.front()}.filename();
  const options o = parse_command_line(name, {command.begin() + 1, command.end()}, hooks.rules);
  if (o.help || o.version) {
    write_standard_output(o.help.value_or("libbench " BENCH_VERSION "\n"));
    return 0;
  }
  for (const auto& hook : hooks.on_parsed) hook();

  const registry& registered = this_runner().registered();
  validate(registered);
  machine& m = this_machine();
  const plan selected = select(o, registered, m);
  if (o.list) {
    if (o.run.json == "-") {
      write_standard_output(render_json_listing(selected));
    } else {
      print_text(render_listing(selected, registered, o.filter || o.run.shard));
    }
    return 0;
  }
  if (const auto socket = this_launch().worker_socket) work_and_exit(*socket, selected, m);
  const interrupts signals;
  outputs files{o.run};
  return run_plan(selected, o.run, signals, files, m);
}

}  // namespace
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
    return detail::run_program(*hooks_, command);
  } catch (const usage_error& e) {
    detail::print_error(e.what());
    status = 2;
  } catch (const std::exception& e) {
    detail::print_error(e.what());
  }
  if (detail::this_launch().worker_socket) std::exit(status);
  return status;
}

}  // namespace bench
