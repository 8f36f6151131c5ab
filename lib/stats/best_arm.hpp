#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace bench::detail {

/// Finds the arm with the lowest mean, to within a precision, by successive elimination.
/// docs/tuning.md has the method and its simulated error rate.
///
/// Standings follow from all the observations so far, so an arm that was beaten comes back if the
/// leader is removed or turns out to be slower than it seemed.
class best_arm_search {
 public:
  enum class standing {
    open,    ///< it needs more observations
    tied,    ///< the leader, or an arm that is known well enough and is not beaten
    beaten,  ///< shown to be slower than the leader by more than the precision
    removed,
  };

  struct parameters {
    double precision_share = 0;  ///< the precision is the wider of these two
    double precision_floor = 0;
    double tick = 0;
    /// One observation can beat an arm if it exceeds the leader's mean by this factor and margin.
    double hopeless_factor = 0;
    double hopeless_margin = 0;
  };

  best_arm_search(std::size_t arms, const parameters& given) : given_{given}, arms_(arms) {}

  /// Replaces an arm's observations.
  void observe(std::size_t arm, const std::vector<double>& values);
  void remove(std::size_t arm) { arms_.at(arm).now = standing::removed; }
  /// Brings the leader and the standings up to date.
  void judge();

  /// None while no arm has an observation.
  [[nodiscard]] std::optional<std::size_t> leader() const { return leader_; }
  [[nodiscard]] standing standing_of(std::size_t arm) const { return arms_.at(arm).now; }
  /// The arms to observe next, which are the open ones, and the leader perhaps several times.
  /// None means that it is over.
  [[nodiscard]] std::vector<std::size_t> wanted() const;
  /// About how many observations of each it takes to tell two equal arms to be tied.
  [[nodiscard]] double observations_for_tie() const { return for_tie_; }

 private:
  struct arm_state {
    double count = 0;
    double mean = 0;
    double variance = 0;  ///< of one observation, from this arm's alone
    standing now = standing::open;
  };
  struct shared_noise {
    double variance;
    double freedom;
  };

  [[nodiscard]] bool hopeless(const arm_state& arm) const;
  [[nodiscard]] shared_noise pool_noise() const;

  parameters given_;
  std::vector<arm_state> arms_;
  std::optional<std::size_t> leader_;
  double for_tie_ = 0;
};

}  // namespace bench::detail
