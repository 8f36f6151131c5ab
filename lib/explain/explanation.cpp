#include "explain/explanation.hpp"

#include "contest/claim.hpp"
#include "model/containers.hpp"
#include "observe/method.hpp"
#include "observe/warnings.hpp"

#include <algorithm>

namespace bench::detail {

std::optional<call_evidence> gather_evidence(const context& ctx, case_workload& work,
                                             const backend_traits& traits, result& measured) {
  const bool in_full = is_fully_measured(measured);
  if (!ctx.config.explain || !ctx.gpu || measured.status != status::ok || !in_full) return {};

  const scoped_range range{ctx.host, "explain"};
  const seconds start = ctx.host.now();
  const body_profile& body = work.profile();
  sample_plan plan{std::nullopt, std::min(body.streams, reach::holds_all)};
  if (choose_method(body, {}).gated) plan.gate = gate_timeout_for(body.host_time);
  std::optional<call_evidence> seen;
  try {
    ctx.throw_if_cancelled();
    seen = ctx.gpu->observer().inspect(work, plan, traits.flushed);
  } catch (...) {
    const rejection why = diagnose(ctx);
    if (why.cause == failure_cause::device_lost) {
      reject(measured, why);
    } else {
      measured.warnings.push_back(warnings::not_explained(why.message));
    }
  }
  measured.wall_s += (ctx.host.now() - start).count();
  return seen;
}

void add_findings(result& described, const call_evidence& seen, const device_info& gpu) {
  described.explained = true;
  described.findings = draw_findings(seen, described, gpu);
  if (!described.breakdown) described.breakdown = seen.call;
  if (described.counters.empty()) described.counters = seen.counters;
  for (const warning& missing : seen.warnings) {
    const auto said = mapped(described.warnings, &warning::message);
    if (!contains(said, missing.message)) described.warnings.push_back(missing);
  }
}

}  // namespace bench::detail
