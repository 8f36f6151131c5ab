#include "run/run.hpp"

#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "process/launch.hpp"
#include "run/supervisor.hpp"
#include "run/worker.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <future>
#include <memory>

namespace bench::detail {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts))};
}

ledger open_ledger(const plan& selected, const run_options& options) {
  utsname system{};
  ::uname(&system);
  run_info run;
  run.started = utc_now();
  run.host = static_cast<const char*>(system.nodename);
  run.command = this_launch().command;
  run.library_version = options.library_version;
  run.tags = options.tags;
  run.plan = selected.digest();
  run.shard = options.shard;
  run.repeat = options.repeat;

  ledger results{std::move(run)};
  if (options.resume && options.json && std::filesystem::exists(*options.json)) {
    document earlier = load_document(*options.json);
    try {
      results.resume(std::move(earlier), selected);
    } catch (const usage_error& e) {
      throw usage_error{format("cannot resume '{}': {}", *options.json, e.what())};
    }
  }
  return results;
}

/// What makes a finished run exit 1, if anything. Empty when it is said elsewhere.
std::optional<std::string> shortfall(const document& doc, const plan& selected,
                                     const std::set<std::string>& shared_failures) {
  std::size_t failed = 0;
  bool unexplained = false;
  bool measured = false;
  for (const result& r : doc.results) {
    measured = measured || r.status == status::ok || r.settings.profile;
    if (r.status != status::failed) continue;
    ++failed;
    unexplained = unexplained || shared_failures.count(r.message.value_or("")) == 0;
  }
  if (failed != 0) {
    if (!unexplained) return "";
    return format("{} of {} failed", failed, count_of(doc.results.size(), "result"));
  }
  if (selected.size() == 0) {
    return format("nothing was measured: other shards hold the plan's {}",
                  count_of(selected.unsharded_size(), "case"));
  }
  if (!measured) return "nothing was measured: every result is skipped or unsupported";
  return std::nullopt;
}

std::string interruption_note(const document& doc, const run_options& options) {
  const bool resumable = options.json && *options.json != "-";
  return format("interrupted with {}{}", count_of(doc.results.size(), "result"),
                resumable ? "; add --resume to continue" : "");
}

int supervise(const plan& selected, const run_options& options, const interrupts& signals,
              ledger results, outputs& files, std::optional<descriptor> in_process) {
  const auto start = std::chrono::steady_clock::now();
  supervisor boss{selected, options, signals, results, files, std::move(in_process)};
  std::optional<std::string> problem;
  bool measuring = false;
  try {
    boss.start();
    measuring = true;
    boss.measure();
    results.run().complete = true;
  } catch (const interrupted&) {
    problem = interruption_note(results.current(), options);
  } catch (const std::exception& e) {
    if (!measuring) throw;
    problem = e.what();
  }
  // The worker winds CUDA down while the outputs are written.
  boss.dismiss();
  const seconds elapsed = std::chrono::steady_clock::now() - start;
  results.run().wall_s = results.run().wall_s.value_or(0) + elapsed.count();

  document doc = std::move(results).close();
  if (!problem) problem = shortfall(doc, selected, boss.shared_failures());
  const bool written = files.finish(std::move(doc), boss.shared_failures());
  if (problem) print_error(*problem);
  boss.join();
  interrupts::obey();
  return problem || !written ? 1 : 0;
}

/// Without a worker, a benchmark's `exit(0)` would pass a broken run off as a good one.
void serve_here(channel& to_supervisor, const plan& selected, machine& m) {
  static std::optional<pid_t> serving;
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (serving != ::getpid()) return;
    flush_standard_streams();
    print_error("a benchmark called exit(), which ends a run that has no worker process");
    std::_Exit(1);
  });
  serving = ::getpid();
  const std::shared_ptr<void> at_end{nullptr, [](void*) { serving.reset(); }};
  serve(to_supervisor, selected, m);
}

}  // namespace

int run_plan(const plan& selected, const run_options& options, machine& m) {
  const interrupts signals;
  outputs files{options};
  ledger results = open_ledger(selected, options);
  if (!options.in_process) {
    return supervise(selected, options, signals, std::move(results), files, std::nullopt);
  }

  // Benchmarks keep the main thread, where debuggers and profilers expect them.
  auto [near, far] = channel::connected_pair();
  auto status = std::async(std::launch::async, [&, socket = std::move(near)]() mutable {
    return supervise(selected, options, signals, std::move(results), files, std::move(socket));
  });
  channel to_supervisor{std::move(far)};
  serve_here(to_supervisor, selected, m);
  return status.get();
}

}  // namespace bench::detail
