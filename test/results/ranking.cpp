#include "contest/ranking.hpp"

#include "examples.hpp"
#include "model/names.hpp"
#include "render/render.hpp"
#include "support/catch.hpp"

#include <algorithm>

using namespace bench;
using namespace bench::detail;
using namespace bench::test;

namespace {

constexpr auto best = race_outcome::best;
constexpr auto tied = race_outcome::tied;
constexpr auto beaten = race_outcome::beaten;

result raced(const std::string& name, double ns, race_outcome outcome,
             std::vector<axis_value> axes = {}) {
  if (!name.empty()) axes.push_back({"variant", name});
  result r = timed_result("k", ns, std::move(axes));
  r.race = race_standing{outcome};
  if (outcome == beaten) r.time_ns->ci_low = r.time_ns->ci_high = std::nullopt;
  return r;
}

std::string ranking(const document& doc, const std::vector<std::string>& named = {}) {
  std::string text;
  for (const contest& c : rank_contests(doc, tuning_axes_of(doc, named))) {
    for (const placing& one : c.ranked) {
      text += choice_text(one.choice) + ' ' + std::string{name_of(one.outcome)} + "; ";
    }
    text += '|';
  }
  return text;
}

}  // namespace

TEST_CASE("a claim is weakened by a tie, more by a bar, and most by being out") {
  const std::vector<claim> claims{{false, false, false, 4},
                                  {false, false, false, 5},
                                  {false, false, true, 3},
                                  {false, true, false, 2},
                                  {true, false, false, 1}};
  for (std::size_t i = 0; i < claims.size(); ++i) {
    CHECK(may_win(claims[i]) == (i < 3));
    for (std::size_t k = 0; k < claims.size(); ++k) CHECK((claims[i] < claims[k]) == (i < k));
  }
}

TEST_CASE("a race's outcomes stand, whatever its times say") {
  CHECK(ranking(document_of({raced("a", 90, beaten), raced("b", 99, tied), raced("c", 100, best),
                             raced("d", 105, tied)})) ==
        "variant=c best; variant=b tied; variant=d tied; variant=a beaten; |");
}

TEST_CASE("the intervals decide among the winners of several races") {
  const document doc =
      document_of({raced("a", 120, best, {{"block", 1}}), raced("b", 121, tied, {{"block", 1}}),
                   raced("a", 100, best, {{"block", 2}}), raced("b", 103, tied, {{"block", 2}})});
  CHECK(ranking(doc, {"block"}) ==
        "block=2, variant=a best; block=2, variant=b tied; "
        "block=1, variant=a beaten; block=1, variant=b beaten; |");
}

TEST_CASE("a raced sweep's axes come from its results") {
  document doc = document_of({raced("x", 200, beaten, {{"block", 1}}),  //
                              raced("x", 100, best, {{"block", 2}})});
  for (result& r : doc.results) r.race->axes = {"unroll", "block"};
  CHECK(ranking(doc) == "block=2 best; block=1 beaten; |");
}

TEST_CASE("a result that did its work only in the first call cannot win") {
  document doc = document_of({raced("a", 1, best), raced("b", 200, beaten), raced("c", 100, tied)});
  doc.results[0].barred_by = "first-call-only";
  CHECK(ranking(doc) == "variant=c best; variant=b beaten; |");
  CHECK_THAT(render_best(doc, {}),
             ContainsSubstring("first-call-only") && ContainsSubstring("\n    k/variant=a/cold\n"));
  CHECK_THAT(render_table(doc), ContainsSubstring("passed over"));
  doc.results.pop_back();
  CHECK_THAT(render_best(doc, {}), ContainsSubstring("none can win"));
}

TEST_CASE("the table ranks a race, cuts its losers short and names every failure") {
  document doc = document_of({});
  for (int i = 0; i < 231; ++i) doc.results.push_back(raced(std::to_string(i), 430 - i, beaten));
  doc.results.push_back(raced("close", 100.5, tied));
  doc.results.push_back(raced("quick", 100, best));
  for (int i = 0; i < 7; ++i) {
    doc.results.push_back(without_time(timed_result("k", 1, {{"variant", "f" + std::to_string(i)}}),
                                       status::failed, "too many threads"));
  }
  const std::string table = render_table(doc);
  CHECK(std::count(table.begin(), table.end(), '\n') < 30);
  CHECK_THAT(table, ContainsSubstring(R"(-
k/variant=quick                           cold     best     100.0 ns  ±0.50%       20
k/variant=close                           cold     tied     100.5 ns  ±0.50%       20
k/variant=230                             cold     beaten  ~200.0 ns               20
)"));
  CHECK_THAT(table, ContainsSubstring("and 226 more beaten, up to ~430.0 ns\nk/variant=f0 "));
  CHECK_THAT(table, ContainsSubstring("Also failed in k/cold:\n    variant=f5; variant=f6\n"));
}

TEST_CASE("the CSV's outcome comes after every other column") {
  const std::string csv = render_csv(document_of({raced("a", 1, best), timed_result("b", 1)}));
  CHECK_THAT(csv, ContainsSubstring(",message,axes.variant,race\n"));
  CHECK_THAT(csv, ContainsSubstring(",a,best\n"));
}
