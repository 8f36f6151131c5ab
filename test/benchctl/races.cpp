// How the gates treat races: their winning times are judged, and their losers are not.

#include "benchctl/verdict/winning_time.hpp"
#include "gpu_result.hpp"
#include "stand_in.hpp"
#include "support/catch.hpp"

using namespace bench;
using namespace bench::detail;
using namespace bench::test;

namespace {

/// Variants a, b, c and so on, with these times in µs. Those within 1% of the quickest tie.
std::vector<result> race(const std::vector<double>& times_us, const char* axis = "variant") {
  const auto quickest = std::min_element(times_us.begin(), times_us.end());
  std::vector<result> results;
  for (const double& us : times_us) {
    const std::string name(1, static_cast<char>('a' + results.size()));
    result& r = results.emplace_back(kernel({us * 1e3}, "k"));
    r.axes = {{axis, name}};
    r.id = result_id(r);
    r.race =
        race_standing{us < 1.01 * *quickest ? race_outcome::tied : race_outcome::beaten, {axis}};
    if (&us == &*quickest) r.race->outcome = race_outcome::best;
  }
  return results;
}

std::string verdicts_of(const comparison& c) {
  std::string text;
  for (const auto& pair : c.pairs) text += std::string{name_of(pair.verdict)} + ' ';
  return text + (c.regressed ? "regressed" : "passed");
}

/// One for each variant, one for the winning time, and the outcome.
std::string verdicts(std::vector<result> first, std::vector<result> second) {
  named_document before{"a.json", document_of(std::move(first))};
  named_document after{"b.json", document_of(std::move(second))};
  add_winning_times(before.content, after.content);
  return verdicts_of(compare(before, after));
}

template <class Script>
stand_in programs_of(Script results) {
  return stand_in{[=](const process_request& request) {
    document doc = document_of(results(request.side, request.round));
    doc.run.wall_s = 0.1;
    return doc;
  }};
}

}  // namespace

TEST_CASE("compare judges a race by its winning time") {
  CHECK(verdicts(race({100, 200}), race({100, 900})) == "same beaten same passed");
  CHECK(verdicts(race({100, 200}), race({200, 100})) == "beaten beaten same passed");
  CHECK(verdicts(race({100, 120}), race({200, 120})) == "beaten beaten slower regressed");
  CHECK(verdicts(race({100, 100.5}), race({120, 120.5})) == "slower slower slower regressed");
  CHECK(verdicts(race({100, 200}), race({100})) == "same same beaten passed");
}

TEST_CASE("a race is judged against a baseline that measured every variant") {
  std::vector<result> measured = race({100, 120});
  for (result& r : measured) r.race.reset();
  CHECK(verdicts(measured, race({200, 120})) == "beaten same slower regressed");
}

TEST_CASE("a winner that now fails is lost") {
  std::vector<result> after = race({900, 100});
  after[0] = without_time(after[0], status::failed, "wrong");
  CHECK(verdicts(race({100, 100.5}), after) == "lost same same regressed");
}

TEST_CASE("ab follows the winning time while the winner changes from round to round") {
  const double factor = GENERATE(1.0, 1.1);
  stand_in source = programs_of([=](std::size_t side, std::size_t round) {
    std::vector<double> times{150, 150, 300.0 * static_cast<double>(1 + (round + side) % 3)};
    times[round % 2] = side == new_side ? 100 * factor : 100;
    return race(times);
  });
  experiment trial{{"old", "new"}, {}, {}};
  trial.run(source);
  CHECK(verdicts_of(trial.outcome()) == (factor > 1 ? "beaten beaten beaten slower regressed"
                                                    : "beaten beaten beaten same passed"));
  CHECK(trial.effort().rounds == (factor > 1 ? 5 : 4));
}

TEST_CASE("ab runs every case of a raced sweep while its winning time is open") {
  stand_in source = programs_of([](std::size_t side, std::size_t) {
    std::vector<result> results = race({side == new_side ? 200.0 : 100.0, 120}, "tile");
    results.push_back(kernel({1e5}, "other"));
    return results;
  });
  experiment trial{{"old", "new"}, {}, {}};
  trial.run(source);
  CHECK(verdicts_of(trial.outcome()) == "beaten beaten same slower regressed");
  CHECK(source.requests.back().cases == std::vector<std::string>{"k/tile=a", "k/tile=b"});
}
