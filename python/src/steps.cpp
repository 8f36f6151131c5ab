// What libbench.operators needs: whole calls as they ran, and results made from their parts.

#include "bindings.hpp"
#include "model/identity.hpp"
#include "model/peaks.hpp"
#include "platform/device.hpp"
#include "platform/machine.hpp"
#include "run/runner.hpp"
#include "settings.hpp"
#include "stats/estimate.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace bench::python {
namespace {

using namespace detail;

/// An operation's name, kind and label, its stream, and its start and duration in nanoseconds.
using operation = std::tuple<std::string, std::string, std::string, std::uint32_t, double, double>;

/// While this lives, the GIL is released, and what the machine borrows is not given back.
class held_session {
 public:
  held_session() {
    turn_ = this_runner().take_turn();
    session_.emplace(this_runner());
  }

 private:
  // As for a measurement, the turn ends only once this thread has the GIL again.
  std::unique_lock<turn> turn_;
  nb::gil_scoped_release released_;
  std::optional<runner::session> session_;
};

/// Records each function's call, as it runs in the program: with no gate and no flush.
/// Makes no call, and returns nothing, if CUPTI cannot be had.
std::vector<std::vector<operation>> record(const std::vector<nb::callable>& calls) {
  std::vector<std::vector<operation>> recorded;
  const held_session session;
  bool called = false;
  for (const nb::callable& call : calls) {
    const auto with_gil = [&] {
      const nb::gil_scoped_acquire gil;
      called = true;
      call();
    };
    std::vector<timeline_entry> timeline;
    try {
      timeline = this_machine().record(with_gil);
    } catch (const failure& e) {
      if (called || e.cause != failure_cause::tracing) throw;
      return {};
    }
    auto& operations = recorded.emplace_back();
    for (const timeline_entry& e : timeline) {
      operations.emplace_back(e.name, name_of(e.kind), e.range, e.stream, e.start_ns,
                              e.duration_ns);
    }
  }
  return recorded;
}

/// Reference kernels cannot be timed in an operator's place, so this goes by the rated peaks.
std::optional<limit> limit_by_peaks(const result& r, const device_info& gpu, double launch_ns) {
  if (!r.work.bytes_read || !gpu.peak_bytes_per_s) return std::nullopt;
  limit least{limited_by::launch, launch_ns, 0, launch_ns};
  const auto raise = [&](limited_by by, double time_ns) {
    if (time_ns > least.time_ns) std::tie(least.by, least.time_ns) = std::pair{by, time_ns};
    return time_ns;
  };
  const auto bytes = static_cast<double>(*r.work.bytes_read + r.work.bytes_written.value_or(0));
  least.memory_ns = raise(limited_by::memory, bytes / *gpu.peak_bytes_per_s * 1e9);
  if (const auto peak = r.work.flops ? arithmetic_peak(r, gpu) : std::nullopt) {
    least.compute_ns = raise(limited_by::compute, *r.work.flops / *peak * 1e9);
  }
  // In place, the data may be in L2 already.
  least.time_ns = std::min(least.time_ns, r.time_ns->estimate);
  least.share = least.time_ns / r.time_ns->estimate;
  return least;
}

/// Bytes read and written, flops, and their kind.
using declared = std::tuple<std::uint64_t, std::uint64_t, std::optional<double>, std::string>;

json_results result_of(const std::string& name,
                       const std::vector<std::pair<std::string, std::string>>& axes,
                       const std::vector<double>& samples_ns, std::optional<int> device,
                       const std::optional<declared>& work, double launch_ns) {
  result r;
  r.benchmark = name;
  for (const auto& [axis, text] : axes) r.axes.push_back({axis, value{text}});
  r.backend = device ? "cupti" : "cpu";
  r.device = device;
  r.id = result_id(r);
  r.status = status::ok;
  r.time_kind = device ? time_kind::busy : time_kind::host;
  r.time_ns = summarize(samples_ns);
  r.samples_ns = samples_ns;
  r.sample_count = samples_ns.size();
  r.stop = stop_reason::samples;
  if (work) {
    const auto& [read, written, flops, kind] = *work;
    r.work = {std::nullopt, read, written, flops};
    if (flops) r.work.arithmetic = enum_named<arithmetic>("arithmetic", kind);
  }
  if (device) {
    const device_info gpu = this_machine().devices().at(static_cast<std::size_t>(*device));
    r.limit = limit_by_peaks(r, gpu, launch_ns);
  }
  return to_json({r});
}

}  // namespace

void bind_steps(nb::module_& module) {
  module.def("record", record);
  module.def("label", [](const std::string& text) { this_machine().label(text); });
  module.def("result_of", result_of, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}

}  // namespace bench::python
