#include "plan/backends.hpp"
#include "schedule/case_run.hpp"

#include <bench/measure.hpp>

#include <mutex>

namespace bench::detail {
namespace {

struct last_result final : job_observer {
  void on_backend(const backend& /*starting*/) override {}
  void on_result(const result& finished) override { kept = finished; }
  void on_device_lost() override {}

  result kept;
};

}  // namespace

result measure(body timed, std::string_view backend_name, const settings& how) {
  static std::recursive_mutex turns;
  const std::lock_guard lock{turns};

  machine& m = this_machine();
  backend& chosen = find_backend(m, backend_name);
  job j;
  j.benchmark = "measure";
  j.settings = how;
  j.backends = {&chosen};

  const backend_traits traits = chosen.traits();
  machine_needs needs;
  needs.gpu = timed.takes_stream || !traits.host_timed;
  needs.tracing = needs.gpu && !how.profile;
  needs.nvtx_ranges = needs.tracing && (traits.every_stream || traits.captured);
  try {
    m.prepare(needs);
    if (needs.gpu) j.device = m.current_device();
  } catch (const error& e) {
    return failed_result(j, chosen.name(), e.what());
  }

  last_result observer;
  case_run run{m, j, observer};
  run.execute([&] { run.measure(std::move(timed)); });
  return std::move(observer.kept);
}

}  // namespace bench::detail
