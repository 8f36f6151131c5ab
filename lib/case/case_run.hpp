#pragma once

#include "case/description.hpp"
#include "case/job.hpp"
#include "case/measurement.hpp"
#include "explain/explanation.hpp"
#include "observe/case_workload.hpp"

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

namespace bench::detail {

/// One run of a benchmark function: what stands behind its `state`.
class case_run {
 public:
  case_run(machine& m, const job& j, job_listener& listener)
      : machine_{m}, job_{j}, listener_{listener}, ranks_{j.ranks} {}

  /// Runs `function`, which is to call `measure` or `skip`, and reports whatever comes of it.
  void execute(const std::function<void()>& function);

  [[nodiscard]] const job& definition() const { return job_; }
  /// These two throw for a `.cpu()` benchmark.
  [[nodiscard]] device& gpu() const;
  [[nodiscard]] case_resources& resources() const;
  /// Throws once it is too late for `what` to take effect.
  fixture& arrange(const char* what);
  [[nodiscard]] cudaStream_t stream() const;
  void describe(const description& said);

  void skip(std::string reason) { skipped_ = std::move(reason); }
  void add_variant(std::string name, body timed);
  /// The hooks of the variant that was added last.
  hooks& latest_variant(const char* what);
  /// The body given, or else the variants.
  void measure(std::optional<body> timed, purpose aim = purpose::measure_each);
  /// The results so far, as they would be reported now.
  [[nodiscard]] std::vector<result> results();

 private:
  struct variant {
    std::optional<std::string> name;
    body timed;
    hooks own;
  };
  /// A result as measured, before the benchmark's description is added.
  struct measured_result {
    result measured;
    std::size_t variant = 0;
    backend_traits traits;
    std::optional<call_evidence> evidence;  ///< under `settings::explain`
    std::uint64_t host_copy_bytes = 0;
  };

  [[nodiscard]] context make_context() const {
    return {machine_, gpu_, job_.settings, job_.cancel};
  }
  [[nodiscard]] bool heard_other_threads() const {
    return gpu_ && gpu_->observer().heard_other_threads();
  }
  [[nodiscard]] bool any_backend(bool backend_traits::*trait) const;
  /// Returns what has ended the case early, if anything.
  std::optional<rejection> call_benchmark(const std::function<void()>& function);
  void release_callables();
  void measure_all();
  void schedule(std::deque<case_workload>& workloads);
  /// Rank 0 does `lead` with the others, and all then have its results. Without ranks, it just
  /// does.
  void in_step(const std::optional<rejection>& own, std::deque<case_workload>& workloads,
               const std::function<void()>& lead);
  [[nodiscard]] std::string result_lines();
  [[nodiscard]] std::string plan_text(const std::deque<case_workload>& workloads) const;
  std::deque<case_workload> make_workloads();
  /// Returns false if that ended the case.
  bool rehearse_all(std::deque<case_workload>& workloads);
  void profile_once(std::deque<case_workload>& workloads);
  void measure_with(backend& chosen, std::deque<case_workload>& workloads, seconds since);
  [[nodiscard]] result blank(const backend& chosen, const variant* of) const;
  [[nodiscard]] result described(measured_result& m);
  void report(measured_result& m) { listener_.on_result(described(m)); }
  void conclude(const rejection& why);
  void leave_if_device_lost();

  machine& machine_;
  const job& job_;
  job_listener& listener_;
  team ranks_;
  /// What rank 0 last sent, which stands for this rank's own results.
  std::optional<std::vector<result>> agreed_;
  device* gpu_ = nullptr;
  std::unique_ptr<case_resources> resources_;  // outlives what the members below have captured

  fixture fixture_;
  std::vector<variant> variants_;
  std::unordered_set<std::string> variant_names_;
  purpose purpose_ = purpose::measure_each;
  descriptions descriptions_;
  std::optional<std::string> skipped_;
  std::vector<measured_result> results_;
  limit_finder limits_;
  seconds started_{};  ///< when the benchmark called `measure`
  int measure_calls_ = 0;
  bool described_late_ = false;
  bool device_lost_ = false;
};

}  // namespace bench::detail
