#include "benchctl/verdict/judged_time.hpp"

#include "benchctl/verdict/figure.hpp"
#include "contest/ranking.hpp"
#include "model/failure.hpp"
#include "model/rates.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

constexpr const char* marker = "busy-time";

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
    return w.code == "host-sync" || w.code == "imprecise" || w.code == marker;
  };
  r.warnings.erase(std::remove_if(r.warnings.begin(), r.warnings.end(), about_host),
                   r.warnings.end());
  r.warnings.push_back({marker, "this is the time that the GPU was busy, without the host's"});
}

bool lacks_busy_time(const result& r) { return time_of(r) == nullptr && has_warning(r, marker); }

}  // namespace

void choose_time(document& doc, judged_time which) {
  if (which == judged_time::whole) return;
  for (result& r : doc.results) {
    if (time_of(r) == nullptr || is_beaten(r) || r.gated || !r.device || r.backend == "cpu")
      continue;
    if (r.busy_ns) {
      use_busy_time(r);
    } else {
      const char* why =
          "its time includes the host's, and the time that the GPU was busy is not known";
      reject(r, {status::unsupported, {}, why});
      r.warnings.push_back({marker, why});
    }
  }
}

bool was_timed(const result* r) { return has_time(r) || (r != nullptr && lacks_busy_time(*r)); }

bool busy_time_is_missing(const result* before, const result* after) {
  if (!was_timed(before) || !was_timed(after)) return false;
  if (lacks_busy_time(*before) || lacks_busy_time(*after)) return true;
  return !before->gated && !after->gated &&
         has_warning(*before, marker) != has_warning(*after, marker);
}

}  // namespace bench::detail
