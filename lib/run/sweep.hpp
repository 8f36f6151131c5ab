#pragma once

#include "plan/plan.hpp"
#include "run/job_results.hpp"
#include "run/ledger.hpp"

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bench::detail {

/// Runs the contests of `--race` alongside a single pass over a plan.
class sweep {
 public:
  /// The references must outlive this.
  sweep(const plan& selected, const std::vector<std::string>& tuning, ledger& results);

  /// By backend name, for a case that is about to be measured for the first time.
  [[nodiscard]] std::map<std::string, double> time_to_beat(std::size_t index,
                                                           std::optional<int> device) const;
  /// Enters what the ledger holds for a case on a device. `measured` lists the backends whose
  /// results are from this run rather than from a resumed one.
  void enter(std::size_t index, std::optional<int> device,
             const std::vector<std::size_t>& measured);
  /// Decides the contests that this case was the last to enter. `measure` has to finish each job
  /// that it is given.
  void finish_case(std::size_t index, const std::function<void(job_results&)>& measure);

 private:
  /// The cases that have entered one contest.
  struct field {
    std::optional<int> device;
    std::string backend;
    /// By case, its slot and the positions of its results in the ledger.
    std::map<std::size_t, std::pair<slot, std::vector<std::size_t>>> cases;
    std::optional<double> time_to_beat;
  };
  /// The cases that differ only on the tuning axes. They have a contest for each backend and
  /// device, and for each variant unless that is a tuning axis too.
  struct group {
    std::size_t last_case = 0;
    std::map<std::string, field> contests;
  };

  /// None for a case that competes with nothing.
  [[nodiscard]] std::optional<std::string> group_key(std::size_t index) const;
  void refuse_own_race(const slot& s);
  void decide(const group& g, const std::function<void(job_results&)>& measure);

  const plan& plan_;
  const std::vector<std::string>& tuning_;
  bool variants_compete_;
  ledger& ledger_;
  std::unordered_map<std::string, group> groups_;
};

}  // namespace bench::detail
