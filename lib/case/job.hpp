#pragma once

#include "case/shared_values.hpp"
#include "model/failure.hpp"
#include "ranks/team.hpp"

#include <bench/backend.hpp>
#include <bench/detail/build_flags.hpp>
#include <bench/result.hpp>
#include <bench/state.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bench::detail {

class machine;

/// One case on one device: one run of the benchmark function, which yields a result for each
/// backend (and each variant).
struct job {
  std::string benchmark;
  std::vector<axis_value> axes;
  std::function<void(state&)> function;
  bench::settings settings;
  build_flags build;
  std::optional<int> device;  ///< none for a `.cpu()` benchmark
  std::vector<backend*> backends;
  const cancellation* cancel = nullptr;
  /// Zero in a single run. Under `--repeat`, a fresh random number for each job in each pass.
  std::uint64_t layout_seed = 0;
  /// The variants that faulted the device in an earlier worker, each with its message. They are
  /// reported as failed, and are not called.
  std::map<std::string, std::string> faulted_variants;
  /// Its time is to be ranked against those of other cases, with the precision as the tolerance.
  bool competes = false;
  /// By backend name, a time in nanoseconds. A result that is shown to be slower than this by more
  /// than the precision is sampled no further, and is marked as beaten.
  std::map<std::string, double> time_to_beat;
  /// Called for each `state::variant`. Each has its own budget, which a case timeout must allow
  /// for.
  std::function<void()> on_variant_added;
  /// The ranks that run this job too, if they are known.
  transport* ranks = nullptr;
  /// Otherwise this, if it is set, starts watching for collectives. It may return no watch.
  std::function<collective_watch()> watch_collectives;
  /// What `state::shared` keeps. A worker replaces this with one that outlasts the job.
  std::shared_ptr<shared_values> shared = std::make_shared<shared_values>();
};

/// Hears of a job's progress early enough for a supervisor to say what a crash interrupted.
class job_listener {
 public:
  /// Set-up and the rehearsal, which all backends share, are over, and this backend starts.
  virtual void on_backend(const backend& starting) = 0;
  /// A result is finished. One with the same id may follow and replace it, when the benchmark
  /// function goes on to change it (by throwing after `measure`, say).
  virtual void on_result(const result& finished) = 0;
  /// A fault has made the device unusable in this process; the results that it failed have been
  /// reported. A worker should leave here, since the benchmark's destructors may well abort.
  virtual void on_device_lost() = 0;
  /// This variant has just faulted the device, and the results of the present backend have not been
  /// reported. A worker can leave here, and have the job run again without that variant. If this
  /// returns, every variant fails.
  virtual void on_variant_fault(const std::string& /*variant*/, const std::string& /*message*/) {}

 protected:
  ~job_listener() = default;
};

/// A result that names the job and the backend, and has no time for the reason given.
result rejected_result(const job& j, const std::string& backend, rejection why);

/// Runs the job and reports at least one result for each of its backends. What the benchmark
/// throws becomes a failed result.
void run_job(machine& m, const job& j, job_listener& listener);

/// Keeps a job's results: the last of each id.
struct result_collector : job_listener {
  void on_backend(const backend& /*starting*/) override {}
  void on_result(const result& finished) override {
    const auto [place, is_new] = places.try_emplace(finished.id, results.size());
    (is_new ? results.emplace_back() : results[place->second]) = finished;
  }
  void on_device_lost() override {}

  std::vector<result> results;
  std::unordered_map<std::string, std::size_t> places;  ///< by id
};

}  // namespace bench::detail
