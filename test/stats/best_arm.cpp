// How often the search picks a wrong arm, by seeded simulation. `test_stats "[race-table]"` prints
// the table in docs/tuning.md.

#include "stats/best_arm.hpp"
#include "support/catch.hpp"

#include <cstdio>
#include <functional>
#include <random>

using namespace bench::detail;

namespace {

using standing = best_arm_search::standing;
using generator = std::mt19937_64;

constexpr double best_ns = 5000;
constexpr double precision_ns = 50;
const best_arm_search::parameters defaults{0.005, precision_ns, 0, 1.25, 8000};

struct field {
  const char* name;
  std::size_t arms;
  std::function<double(std::size_t)> behind;  ///< how far each arm but the first is behind it
};
const std::array<field, 3> fields{{
    {"240, spread over 10 times the best", 240,
     [](std::size_t i) { return 0.8 * static_cast<double>(i * i); }},
    {"40, all just over the precision behind", 40, [](std::size_t) { return 1.02 * precision_ns; }},
    {"2, just over the precision apart", 2, [](std::size_t) { return 1.02 * precision_ns; }},
}};

struct noise {
  const char* name;
  std::function<double(generator&)> draw;
};
const std::array<noise, 4> noises{{
    {"normal",
     [](generator& g) {
       return std::normal_distribution{0.0, 60.0}(g);
     }},
    {"Student's t, 3", [](generator& g) { return 40 * std::student_t_distribution{3.0}(g); }},
    {"two modes",
     [](generator& g) {
       return std::normal_distribution{g() % 2 == 0 ? -80.0 : 80.0, 20.0}(g);
     }},
    {"1% interrupted",
     [](generator& g) {
       return std::normal_distribution{g() % 100 == 0 ? 20e3 : 0.0, 60.0}(g);
     }},
}};

struct tally {
  unsigned wrong = 0;        ///< the winner was behind by more than the precision
  unsigned best_beaten = 0;  ///< the best arm was neither the winner nor tied
  double observations = 0;   ///< for each arm
};

tally simulate(const field& f, const noise& n, unsigned races, unsigned seed) {
  generator random{seed};
  tally found;
  for (unsigned race = 0; race < races; ++race) {
    best_arm_search search{f.arms, defaults};
    std::vector<std::vector<double>> seen(f.arms);
    const auto behind = [&](std::size_t i) { return i == 0 ? 0 : f.behind(i); };
    for (auto wanted = search.wanted(); !wanted.empty(); wanted = search.wanted()) {
      for (const std::size_t i : wanted) {
        seen[i].push_back(best_ns + behind(i) + n.draw(random));
        search.observe(i, seen[i]);
        found.observations += 1.0 / static_cast<double>(f.arms * races);
      }
      search.judge();
    }
    found.wrong += behind(search.leader().value()) > precision_ns ? 1 : 0;
    found.best_beaten += search.standing_of(0) == standing::beaten ? 1 : 0;
  }
  return found;
}

}  // namespace

TEST_CASE("the winner is within the precision of the best arm 95 times in 100") {
  const field& f = fields.at(GENERATE(0U, 1U, 2U));
  const noise& n = noises.at(GENERATE(0U, 1U, 2U, 3U));
  CAPTURE(f.name, n.name);
  const unsigned races = f.arms > 2 ? 100 : 1000;
  const tally found = simulate(f, n, races, 1);
  CHECK(found.wrong <= races / 20);
  CHECK(found.best_beaten <= races / 20);
}

TEST_CASE("a beaten arm comes back when the leader is removed") {
  best_arm_search search{3, defaults};
  search.observe(0, {1000, 1001});
  search.observe(1, {50'000});
  search.observe(2, {90'000});
  search.judge();
  CHECK(search.wanted().empty());
  search.remove(0);
  search.judge();
  CHECK(search.leader() == 1U);
  CHECK(search.standing_of(2) == standing::beaten);
}

TEST_CASE("the table of error rates", "[.][race-table]") {
  for (const field& f : fields) {
    std::printf("| %s |", f.name);
    for (const noise& n : noises) {
      const tally found = simulate(f, n, 1000, 2026);
      std::printf(" %u (%.1f) |", found.wrong, found.observations);
    }
    std::puts("");
  }
}
