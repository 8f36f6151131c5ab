// How the ranks that run one case come to the same results.

#include "case/case_run.hpp"
#include "case/follower.hpp"
#include "io/json.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"

#include <algorithm>
#include <sstream>

namespace bench::detail {

/// Ranks that differ in any of this would make different calls.
std::string case_run::plan_text(const std::deque<case_workload>& workloads) const {
  std::string text =
      format("{}", fmt::join(mapped(job_.backends, std::mem_fn(&backend::name)), " "));
  for (const variant& v : variants_) {
    if (v.name) text += ", " + *v.name;
  }
  const auto any = [&](auto holds) {
    return std::any_of(workloads.begin(), workloads.end(), holds);
  };
  if (any(std::mem_fn(&case_workload::isolated))) text += ", with a reset";
  if (any(std::mem_fn(&case_workload::has_check))) text += ", with a check";
  return text;
}

void case_run::in_step(const std::optional<rejection>& own, std::deque<case_workload>& workloads,
                       const std::function<void()>& lead) {
  std::optional<std::string> lines;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const error&) {
      if (!ranks_.joined()) throw;
      conclude(current_rejection());
    }
  };
  try {
    attempt([&] {
      ranks_.arrive(plan_text(workloads), own);
      lead();
    });
  } catch (const must_follow&) {
    attempt([&] { lines = follow(ranks_, make_context(), job_.backends, workloads); });
    if (gpu_) gpu_->recover();
  }
  if (!ranks_.joined()) return;
  if (ranks_.leads()) attempt([&] { lines = ranks_.finish(result_lines()); });

  // Rank 0 reads its results back too, so that all have them rounded alike.
  agreed_.emplace();
  std::istringstream text{lines ? *lines : result_lines()};
  for (std::string line; std::getline(text, line);) agreed_->push_back(parse_result(line));
}

std::string case_run::result_lines() {
  std::string lines;
  for (measured_result& m : results_) lines += to_line(described(m)) + '\n';
  return lines;
}

}  // namespace bench::detail
