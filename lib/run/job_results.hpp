#pragma once

#include "plan/plan.hpp"
#include "run/ledger.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace bench::detail {

/// Gathers the results of one case on one device in one pass, from as many workers as it takes.
///
/// A backend's results reach the ledger together, so that a saved file never holds only some of its
/// variants. Backends are known by their positions among the case's.
class job_results {
 public:
  job_results(const plan& selected, ledger& results, std::size_t index, std::optional<int> device,
              std::size_t pass);
  /// For measuring these backends again. The results are left for `of`, and `finish` is not called.
  job_results(const plan& selected, ledger& results, std::size_t index, std::optional<int> device,
              const std::vector<std::size_t>& backends);

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] std::optional<int> device() const { return device_; }
  /// The backends that the ledger wants, and that have no result yet.
  [[nodiscard]] std::vector<std::size_t> unfinished() const;
  [[nodiscard]] const std::vector<result>& of(std::size_t backend) const {
    return results_.at(backend);
  }

  /// Adds a result, or replaces the one with its id.
  void record(std::size_t backend, result r);
  /// Fails each of the backend's results that has not failed already, or makes one.
  void fail(std::size_t backend, const rejection& why);
  /// Says that no backend is part of the way through reporting.
  void commit();
  /// Says that nothing more will come.
  void finish();

  // A benchmark may describe its work after `measure`, and the worker then reports its results
  // again. Results from a call of the function that never got so far take theirs from a later one.

  void begin_call() { first_metrics_.clear(); }
  void note_description(const result& r);
  void end_call() { described_ = described_ || !first_metrics_.empty(); }
  /// A backend that is known to work, if the description needs one more call.
  [[nodiscard]] std::optional<std::size_t> backend_for_description() const;

 private:
  const plan& plan_;
  ledger& ledger_;
  std::size_t index_;
  std::optional<int> device_;
  std::size_t pass_;
  std::map<std::size_t, std::vector<result>> results_;  ///< for each wanted backend
  std::map<std::pair<std::size_t, std::string>, std::size_t> positions_;  ///< by backend and id
  std::set<std::size_t> uncommitted_;

  /// By id, the metrics that the present call first reported with a time.
  std::map<std::string, std::vector<metric>> first_metrics_;
  std::optional<work> late_work_;
  std::vector<metric> late_metrics_;
  bool described_ = false;  ///< a call has given a time, and then returned
};

}  // namespace bench::detail
