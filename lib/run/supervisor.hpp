#pragma once

#include "plan/plan.hpp"
#include "process/console.hpp"
#include "process/interrupts.hpp"
#include "process/worker_link.hpp"
#include "run/job_results.hpp"
#include "run/run.hpp"

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace bench::detail {

/// Has workers measure a plan, and turns whatever becomes of them into results. Never touches CUDA.
class supervisor {
 public:
  /// `in_process` leads to the only worker there will be. The references must outlive this.
  supervisor(const plan& selected, const run_options& options, const interrupts& signals,
             ledger& results, result_sink& sink, std::optional<descriptor> in_process);

  /// Starts the first worker and settles which devices are used. Writes no file.
  void start();
  /// Makes every pass. Like `start`, it throws `interrupted`, or `error` if no worker will start.
  void measure();
  /// Lets the worker begin to leave if it is idle, and kills it if not.
  void dismiss();
  /// Waits until it has left.
  void join();

 private:
  void save();
  void start_worker();
  void retire_worker();
  std::optional<worker_death> listen_to_set_up(std::string& failure);
  std::optional<std::string> ready_worker(std::optional<int> device);
  [[nodiscard]] std::vector<std::optional<int>> devices_of(const plan_entry& e) const;
  [[nodiscard]] std::optional<seconds> time_limit(const plan_entry& e) const;

  void measure_job(std::size_t index, std::optional<int> device, std::size_t pass);
  void attempt(job_results& j);
  void learn_description(job_results& j, std::size_t backend);
  std::optional<worker_death> call_benchmark(job_results& j,
                                             const std::vector<std::size_t>& backends,
                                             const std::function<void(const message&)>& hear);

  const plan& plan_;
  const run_options& options_;
  const interrupts& signals_;
  ledger& ledger_;
  result_sink& sink_;
  progress_line progress_;
  bool measuring_ = false;  ///< until then, no file is touched
  std::chrono::steady_clock::time_point next_save_;

  std::vector<device_info> devices_;  ///< all that the machine has
  std::optional<std::string> no_gpu_;
  std::map<int, std::string> unusable_;

  std::optional<descriptor> in_process_;
  std::optional<worker_link> worker_;
  // Of the present worker:
  std::set<int> opened_;
  double startup_s_ = 0;
  std::size_t jobs_given_ = 0;
  bool needs_replacing_ = false;  ///< before the next GPU case
  bool busy_ = false;
};

}  // namespace bench::detail
