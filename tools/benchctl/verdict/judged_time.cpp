#include "benchctl/verdict/judged_time.hpp"

#include "contest/claim.hpp"
#include "model/failure.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

void use_busy_time(result& r) {
  const interval busy = r.busy_ns.value();
  r.time_ns = {busy, busy.estimate, busy.estimate, busy.estimate, busy.estimate, std::nullopt};
  r.passes_ns = r.busy_passes_ns;
  // All of these describe the whole time.
  r.samples_ns.clear();
  r.samples_sm_clock_mhz.clear();
  r.speedup.reset();
  r.limit.reset();
  const auto about_host = [](const warning& w) {
    return w.code == "host-sync" || w.code == "imprecise";
  };
  r.warnings.erase(std::remove_if(r.warnings.begin(), r.warnings.end(), about_host),
                   r.warnings.end());
  r.warnings.push_back({"busy-time", "this is the time that the GPU was busy, without the host's"});
}

}  // namespace

void choose_time(document& doc, judged_time which) {
  if (which == judged_time::whole) return;
  for (result& r : doc.results) {
    if (precise_time_of(r) == nullptr || r.gated || r.time_kind != time_kind::gpu) continue;
    if (r.busy_ns) {
      use_busy_time(r);
    } else {
      reject(r, {status::unsupported,
                 {},
                 "its time includes the host's, and the time that the GPU was busy is not known"});
    }
    r.time_kind = time_kind::busy;
  }
}

}  // namespace bench::detail
