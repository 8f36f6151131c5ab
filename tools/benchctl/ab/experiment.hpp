#pragma once

#include "benchctl/ab/sequential.hpp"
#include "benchctl/compare/output.hpp"
#include "contest/ranking.hpp"

#include <bench/result.hpp>
#include <bench/sampling.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// The name of the case that gave a result, which is its id less its variant, backend and device.
std::string case_of(const result& r);

/// A `--filter` that keeps exactly these cases. It is empty if they are too many or too long for
/// one, and the program must then measure them all.
std::string filter_for_cases(const std::vector<std::string>& cases);

/// Sides are indices: OLD, then NEW.
inline constexpr std::size_t old_side = 0;
inline constexpr std::size_t new_side = 1;

struct process_request {
  std::size_t side = old_side;
  std::vector<std::string> cases;   ///< those to measure; empty for all
  std::optional<seconds> deadline;  ///< by `process_source::elapsed`
  std::size_t round = 0;            ///< from 1; this and the next are for showing progress
  std::size_t undecided = 0;
};

struct process_outcome {
  std::optional<document> results;
  std::string failure;   ///< why there are none, or why they are incomplete
  bool overran = false;  ///< the process was stopped at the deadline
};

/// Runs the two programs. Tests and `ab_replay` put recorded or simulated processes behind it.
class process_source {
 public:
  virtual ~process_source() = default;
  virtual process_outcome run(const process_request& request) = 0;
  /// The time since the source was made.
  [[nodiscard]] virtual seconds elapsed() const = 0;
};

/// Runs OLD and NEW in turn until every result is settled or the budget is spent.
class experiment {
 public:
  /// Without a `budget`, one is chosen from the time that the first round takes.
  experiment(std::array<std::string, 2> names, compare_options options,
             std::optional<seconds> budget);

  /// Throws `error` if a program gives no results the first time. If the source throws, the rounds
  /// that were finished remain.
  void run(process_source& source);

  /// One side's results, with a pass for each round that a result was measured in, and
  /// the winning times of their races.
  [[nodiscard]] const named_document& side(std::size_t index) const { return sides_.at(index); }
  [[nodiscard]] const ab_effort& effort() const { return effort_; }
  /// It points into `side`. At least one round must have been finished.
  [[nodiscard]] comparison outcome() const;

 private:
  using round_outcome = std::array<process_outcome, 2>;

  /// A result that both programs gave a time for in the first round.
  struct tracked_result {
    std::array<std::size_t, 2> index;     ///< in each side's results
    std::vector<double> rounds;           ///< the logarithm of each round's ratio
    std::array<std::size_t, 2> misses{};  ///< rounds in which a side gave it no time
    test_outcome found;
    bool open = true;
    bool beaten = false;  ///< it lost a race in a later round
  };

  std::optional<round_outcome> run_round(process_source& source, std::optional<seconds> deadline);
  [[nodiscard]] std::vector<std::string> open_cases() const;
  void begin(round_outcome first);
  void add_round(round_outcome round);
  void miss(tracked_result& t, std::size_t side, const result* got, const std::string& failure);
  void examine_open(std::size_t rounds_left);
  [[nodiscard]] std::size_t open_count() const;
  [[nodiscard]] const result& total(const tracked_result& t, std::size_t side) const;

  std::array<named_document, 2> sides_;
  compare_options options_;
  std::optional<seconds> budget_;
  std::vector<tracked_result> tracked_;
  std::vector<warning> warnings_;
  axes_by_benchmark raced_;
  ab_effort effort_;
  bool filtering_ = true;  ///< off once a program has not measured the cases that it was asked for
};

}  // namespace bench::detail
