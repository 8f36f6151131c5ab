#pragma once

#include "contest/finals.hpp"
#include "script.hpp"
#include "stats/estimate.hpp"

#include <algorithm>
#include <random>

/// Seeded races on the scripted GPU, between variants whose true `time_ns.estimate` is known.
namespace script::races {

using generator = std::mt19937_64;

/// How the calls of a variant differ from one another.
struct noise {
  double sd_ns = 0;
  double slow_share = 0;  ///< this share of the calls takes `slow_ns` longer
  double slow_ns = 0;
  bool by_phase = false;    ///< the launch phase chooses those calls, and not chance
  bool heavy_tail = false;  ///< Student's t with 3 degrees of freedom, and not normal

  double draw(generator& random, std::size_t launches) const {
    const double place = by_phase ? (static_cast<double>(launches % 8) + 0.5) / 8
                                  : std::uniform_real_distribution{}(random);
    const double jitter =
        heavy_tail ? std::student_t_distribution{3.0}(random) : std::normal_distribution{}(random);
    return sd_ns * jitter + (place < slow_share ? slow_ns : 0);
  }

  /// What it adds to the estimate, after very many samples.
  [[nodiscard]] double centre(double time_ns) const {
    const bool slow_calls = slow_ns > time_ns / 2 && slow_share * slow_ns > time_ns / 20;
    if (slow_calls) return slow_share * slow_ns;
    generator random{0};
    std::vector<double> calls(200'000);
    for (std::size_t i = 0; i < calls.size(); ++i) calls[i] = draw(random, i);
    return trimmed_mean(calls);
  }
};

/// One best variant, and rivals that are spread evenly between two multiples of its time.
struct field {
  const char* name;
  std::size_t variants;
  double best_ns;
  noise best;
  double nearest;
  double farthest;
  noise rivals;
  nanoseconds tick = 32ns;
};

struct tally {
  unsigned wrong = 0;      ///< races whose winner is behind the best by more than the precision
  unsigned imprecise = 0;  ///< races that ran out of time
  double calls = 0;        ///< for each variant in a race, on average
  double seconds = 0;      ///< for each race, on the virtual clock
};

enum class contest { variants, sweep };

class simulation {
 public:
  simulation(const field& raced, unsigned seed)
      : field_{raced},
        random_{seed},
        best_centre_{raced.best.centre(raced.best_ns)},
        rival_centre_{raced.rivals.centre(raced.best_ns)} {
    const auto steps = static_cast<double>(std::max<std::size_t>(raced.variants - 2, 1));
    factors_.push_back(1);
    for (std::size_t i = 0; i + 1 < raced.variants; ++i) {
      factors_.push_back(raced.nearest +
                         (raced.farthest - raced.nearest) * static_cast<double>(i) / steps);
    }
    rig_.kind.flushed = true;
    rig_.on().tick = raced.tick;
  }

  tally run(contest kind, unsigned races) {
    const double precision = std::max(rig_.how.precision_percent / 100 * field_.best_ns,
                                      rig_.how.precision_floor.count());
    tally found;
    for (unsigned race = 0; race < races; ++race) {
      std::shuffle(factors_.begin(), factors_.end(), random_);
      const std::vector<result> results = kind == contest::sweep ? sweep() : race_variants();
      const auto best = std::find_if(results.begin(), results.end(), [](const result& r) {
        return has_outcome(r, race_outcome::best);
      });
      const double factor = factors_.at(static_cast<std::size_t>(best - results.begin()));
      found.wrong += (factor - 1) * field_.best_ns > precision ? 1 : 0;
      found.imprecise += warns(*best, "imprecise") ? 1 : 0;
    }
    found.calls = rig_.on().calls / static_cast<double>(races * field_.variants);
    found.seconds = rig_.clock.count() / races;
    return found;
  }

 private:
  void call(std::size_t variant) {
    gpu& on = rig_.on();
    const bool best = factors_[variant] == 1;
    on.launches += 3;
    const double ns = factors_[variant] * field_.best_ns - (best ? best_centre_ : rival_centre_) +
                      (best ? field_.best : field_.rivals).draw(random_, on.launches);
    const double ticks = ns / on.tick.count() + std::uniform_real_distribution{}(random_);
    on.queue(std::max(std::floor(ticks), 1.0) * on.tick);
  }

  std::vector<result> race_variants() {
    return rig_.run_all([&](state& s) {
      for (std::size_t i = 0; i < field_.variants; ++i)
        s.variant(std::to_string(i), [this, i] { call(i); });
      s.race();
    });
  }

  /// Each variant is a case, as under `--race`.
  std::vector<result> sweep() {
    rig_.competes = true;
    const auto measure = [&](std::size_t i) {
      return rig_.run_all([&](state& s) { s.measure([&] { call(i); }); }).at(0);
    };
    std::vector<result> results(field_.variants);
    std::vector<finals::entrant> entrants;
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = measure(i);
      entrants.push_back({i, &results[i]});
      if (const auto time = time_to_beat_from(results[i])) {
        double& least = rig_.time_to_beat.emplace(rig_.name(), *time).first->second;
        least = std::min(least, *time);
      }
    }
    rig_.time_to_beat.clear();
    finals deciding{entrants};
    for (auto round = deciding.next_round(); !round.empty(); round = deciding.next_round()) {
      for (const std::size_t i : round) results[i] = measure(i);
    }
    const std::vector<race_outcome> outcomes = deciding.outcomes();
    for (std::size_t i = 0; i < results.size(); ++i) results[i].race = {outcomes[i]};
    return results;
  }

  field field_;
  generator random_;
  double best_centre_;
  double rival_centre_;
  std::vector<double> factors_;  ///< each variant's time over the best one's
  rig rig_;
};

}  // namespace script::races
