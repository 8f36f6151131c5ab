#include "case/case_run.hpp"
#include "case/job.hpp"
#include "io/destination.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "observe/warnings.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"
#include "run/runner.hpp"

#include <bench/measure.hpp>

#include <algorithm>
#include <set>

namespace bench::detail {
namespace {

std::vector<result> run_here(const std::function<void(case_run&)>& function, bool takes_stream,
                             std::string_view backend_name, const settings& config,
                             const build_flags& build) {
  validate(config);
  runner& owner = this_runner();
  const auto turn = owner.take_turn();
  const runner::session session{owner};

  machine& m = this_machine();
  backend& chosen = owner.with_registry(
      [&](const registry& r) -> backend& { return find_backend(m, r, backend_name); });
  job j;
  j.benchmark = "measure";
  j.settings = config;
  j.build = build;
  j.backends = {&chosen};
  j.cancel = &owner.cancel;
  const runner::loan_of_ranks loan{owner, j};

  machine_needs needs;
  needs.gpu = takes_stream || !chosen.traits().host_timed;
  // Only a trace shows the work that a backend with a timer of its own would miss.
  const auto builtin = m.backends();
  const bool plug_in = std::none_of(builtin.begin(), builtin.end(), [&](const builtin_backend& b) {
    return b.instance == &chosen;
  });
  const bool asks_for_trace =
      plug_in || chosen.traits().counters || config.explain || config.timeline;
  needs.tracing = needs.nvtx_ranges = needs.gpu && asks_for_trace && !config.profile;
  std::optional<std::string> no_device;
  try {
    m.prepare(needs);
    if (needs.gpu) j.device = m.current_device();
  } catch (const error& e) {
    no_device = e.what();
  }

  result_collector listener;
  case_run run{m, j, listener};
  run.execute([&] {
    if (no_device) throw failure{failure_cause::no_device, *no_device};
    function(run);
  });
  if (!config.counters.empty() && !chosen.traits().counters) {
    for (result& r : listener.results) {
      if (r.status != status::ok) continue;
      r.warnings.push_back(warnings::no_counters("this backend does not read them; use cupti"));
    }
  }
  return std::move(listener.results);
}

}  // namespace

result measure(body timed, std::string_view backend, const settings& config,
               const build_flags& build) {
  const auto only_measure = [&](case_run& run) {
    // A body that takes no stream cannot use ours, and most likely launches on the default one.
    if (!timed.takes_stream) run.arrange("the stream").stream = nullptr;
    run.measure(std::move(timed));
  };
  return std::move(run_here(only_measure, timed.takes_stream, backend, config, build).front());
}

}  // namespace bench::detail

std::vector<bench::result> bench::measure_case(const std::function<void(state&)>& function,
                                               std::string_view backend, const settings& config,
                                               const detail::build_flags& build) {
  const auto with_state = [&](detail::case_run& run) {
    state s{run};
    function(s);
  };
  return detail::run_here(with_state, false, backend, config, build);
}

void bench::write_results(const std::string& path, std::vector<result> results) {
  using namespace detail;
  std::set<std::string> ids;
  std::set<int> devices;
  for (result& r : results) {
    r.id = result_id(r);
    if (r.device) devices.insert(*r.device);
    if (ids.insert(valid_utf8(r.id)).second) continue;
    throw usage_error{
        format("cannot write '{}': two results have the id '{}'; set `benchmark` or `axes` in each",
               path, r.id)};
  }
  document doc{describe_run(), {}, std::move(results)};
  doc.run.complete = true;
  if (!devices.empty()) {
    const auto turn = this_runner().take_turn();
    const runner::session session{this_runner()};
    machine& m = this_machine();
    m.prepare({/*gpu=*/true});
    for (const device_info& d : m.devices()) {
      if (devices.count(d.id) != 0) doc.devices.push_back(d);
    }
    doc.run.versions = m.versions();
  }
  write_file(path, render_json(doc));
}
