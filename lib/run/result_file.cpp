#include "run/result_file.hpp"

#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "model/units.hpp"
#include "platform/machine.hpp"
#include "run/runner.hpp"

#include <bench/measure.hpp>

#include <sys/utsname.h>

#include <ctime>
#include <set>

namespace bench::detail {

run_info describe_run() {
  utsname system{};
  ::uname(&system);
  run_info run;
  run.started = format_utc(std::time(nullptr));
  run.host = static_cast<const char*>(system.nodename);
  run.command = this_launch().command.arguments;
  run.library_version = BENCH_VERSION;
  return run;
}

}  // namespace bench::detail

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
