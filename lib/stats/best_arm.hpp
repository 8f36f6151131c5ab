#pragma once

#include "stats/bounds.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace bench::detail {

/// Finds the arm with the lowest estimate, to within a precision, by successive elimination.
/// docs/tuning.md has the method, and docs/performance.md its error rate.
///
/// Standings follow from all the samples so far, so an arm that was beaten comes back if the leader
/// is removed or turns out to be slower than it seemed.
class best_arm_search {
 public:
  enum class standing {
    open,    ///< it needs more samples
    tied,    ///< the leader, or an arm that is known well enough and is not beaten
    beaten,  ///< shown to be slower than the leader by more than the precision
    removed,
  };

  struct parameters {
    double precision_share = 0;  ///< the precision is the wider of these two
    double precision_floor = 0;
    double resolution = 0;    ///< how far the timer and the launch phase alone move a sample
    double interruption = 0;  ///< how much too long a lone sample may be
  };

  best_arm_search(std::size_t arms, const parameters& given) : given_{given}, arms_(arms) {}

  /// Replaces what is known of an arm.
  void observe(std::size_t arm, std::optional<bounded_estimate> time);
  void remove(std::size_t arm) { arms_.at(arm).now = standing::removed; }
  /// For when there is no time left to look for modes that no sample has shown.
  void trust_samples() { trusting_ = true; }
  /// Brings the leader, the standings and the wanted arms up to date.
  void judge();

  /// None while no arm has a sample.
  [[nodiscard]] std::optional<std::size_t> leader() const { return leader_; }
  [[nodiscard]] standing standing_of(std::size_t arm) const { return arms_.at(arm).now; }
  /// The arms to sample next, the leader perhaps several times. None means that it is over.
  [[nodiscard]] const std::vector<std::size_t>& wanted() const { return wanted_; }

 private:
  /// How far the truth may be from an arm's estimate, on one side.
  struct doubt {
    double seen = 0;  ///< by the scatter of its samples
    double all = 0;   ///< with the modes that they may have missed
  };
  struct arm_state {
    std::optional<bounded_estimate> time;
    doubt below;
    standing now = standing::open;

    [[nodiscard]] bool has_time() const { return time && now != standing::removed; }
  };

  [[nodiscard]] doubt leaders_doubt() const;
  [[nodiscard]] standing against_leader(const arm_state& arm, const doubt& above) const;

  parameters given_;
  std::vector<arm_state> arms_;
  std::optional<std::size_t> leader_;
  std::vector<std::size_t> wanted_;
  bool trusting_ = false;
};

/// Whether these samples would beat a body out of a race whose leader surely takes `time`.
bool is_beaten_by(const bounded_estimate& body, double time,
                  const best_arm_search::parameters& given);

}  // namespace bench::detail
