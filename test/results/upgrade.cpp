// Small files in the shape that releases 1.0 and 1.1 wrote.

#include "contest/ranking.hpp"
#include "examples.hpp"
#include "model/format.hpp"
#include "render/render.hpp"
#include "support/catch.hpp"

#include <fmt/ranges.h>

using namespace bench;
using namespace bench::detail;
using namespace bench::test;

namespace {

using names = std::vector<std::string>;

/// Each of `results` adds its keys to those of a plain result, or replaces them.
document opened(const names& results, const std::string& run = R"("host": "a")") {
  names objects;
  for (const std::string& keys : results) {
    objects.push_back(R"({"benchmark": "k", "backend": "cold", "device": 0, "status": "ok",
                          "time_ns": {"estimate": 100}, )" +
                      keys + '}');
  }
  return parse_document(format(
      R"({{"format": "libbench", "format_version": 1, "run": {{"complete": true, {}}}, "results": [{}]}})",
      run, fmt::join(objects, ",")));
}

std::string warned(const char* code) { return format(R"("warnings": [{{"code": "{}"}}])", code); }

std::string raced(int block, const char* variant, const char* outcome) {
  return format(R"("axes": {{"block": {}, "variant": "{}"}}, "race": {{"outcome": "{}"}})", block,
                variant, outcome);
}

/// A trimmed mean of 100 ns, and a mean of 300 with a standard error of 50.
std::string slow_calls() {
  return warned("slow-calls") + R"(, "sample_count": 64, "time_ns": {"estimate": 100, "ci_low": 99,
    "ci_high": 101, "mean": 300, "min": 98, "stddev": 400})";
}

}  // namespace

TEST_CASE("where slow calls recurred, the estimate becomes the mean, and all else follows it") {
  const document doc = opened({slow_calls() + R"(, "passes_ns": [90, 110],
    "calibration": {"raw_ns": 120, "overhead_ns": 20},
    "limit": {"by": "memory", "time_ns": 60, "share": 0.6})",
                               R"("time_ns": {"estimate": 100, "mean": 103})"});
  const result& r = doc.results[0];
  CHECK(r.slow_calls);
  CHECK(r.time_ns->estimate == 300);
  CHECK(*r.time_ns->ci_low == Approx(202));
  CHECK(*r.time_ns->ci_high == Approx(398));
  CHECK(r.passes_ns == std::vector<double>{270, 330});
  CHECK(r.calibration->raw_ns == 320);
  CHECK(r.limit->share == Approx(0.2));
  CHECK_FALSE(doc.results[1].slow_calls);
  CHECK(doc.results[1].time_ns->estimate == 100);
}

TEST_CASE("a variant with slow calls loses its speed-up, and its lead") {
  const document doc = opened(
      {R"("axes": {"variant": "even"}, "time_ns": {"estimate": 150, "ci_low": 149, "ci_high": 151})",
       slow_calls() + R"(, "axes": {"variant": "uneven"},
         "speedup": {"estimate": 1.5, "baseline": "even"})"});
  const speedup& found = doc.results[1].speedup.value();
  CHECK(found.estimate == 0.5);
  CHECK(*found.ci_low == Approx(149.0 / 398));
  CHECK(*found.ci_high == Approx(151.0 / 202));
  CHECK_THAT(render_best(doc, {"variant"}),
             ContainsSubstring("variant=even") && !ContainsSubstring("uneven"));
}

TEST_CASE("tuning axes come from the command line") {
  const char* const command = GENERATE(R"("command": ["p", "--race", "--best", "unroll, block"])",
                                       R"("command": ["p", "--best=unroll,block", "--race"])");
  const document doc = opened({raced(1, "x", "beaten"), raced(2, "x", "best")}, command);
  CHECK(doc.run.tuning_axes == names{"unroll", "block"});
  for (const result& r : doc.results) CHECK(r.race->axes == names{"unroll", "block"});
}

TEST_CASE("a race that was not part of a sweep was among variants") {
  const names race{raced(1, "x", "best"), raced(1, "y", "beaten")};
  const auto axes = [&](const char* run) { return tuning_axes_of(opened(race, run)).at("k"); };
  CHECK(axes(R"("command": ["p", "--best", "block"])") == names{"variant"});
  CHECK(axes(R"("command": ["p", "--best", "tile", "--race"])") == names{"variant"});
  CHECK(axes(R"("command": ["p", "--best", "block", "--race"])") == names{"block", "variant"});
}

TEST_CASE("a warning that barred a result still does") {
  const document doc = opened({warned("first-call-only"), warned("throttled")});
  CHECK(doc.results[0].barred_by == "first-call-only");
  CHECK_FALSE(doc.results[1].barred_by);
}

TEST_CASE("the kind of a time follows from the backend and from benchctl's mark") {
  const document doc = opened({R"("gated": true)", R"("backend": "cpu")", R"("device": null)",
                               warned("busy-time"), R"("status": "failed")"});
  CHECK(doc.results[0].time_kind == time_kind::gpu);
  CHECK(doc.results[1].time_kind == time_kind::host);
  CHECK(doc.results[2].time_kind == time_kind::host);
  CHECK(doc.results[3].time_kind == time_kind::busy);
  CHECK_FALSE(doc.results[4].time_kind);
}

TEST_CASE("a result was explained if that was asked for, and nothing says otherwise") {
  const std::string asked = R"("settings": {"explain": true}, )";
  const document doc = opened({asked + raced(1, "x", "best"), asked + raced(1, "y", "tied"),
                               asked + warned("not-explained"), R"("gated": true)"});
  for (const result& r : doc.results) CHECK(r.explained == (&r == doc.results.data()));
}

TEST_CASE("the flops of release 1.0 are FP32") {
  CHECK(format_1().results[0].work.arithmetic == arithmetic::fp32);
  CHECK_FALSE(format_1().results[1].work.arithmetic);
}

TEST_CASE("the file of release 1.1 has its race, and its kinds of time") {
  const document doc = load_document(BENCH_TEST_DIR "/results/data/release-1.1.json");
  CHECK(tuning_axes_of(doc) == axes_by_benchmark{{"cublaslt", {"variant"}}});
  for (const result& r : doc.results) CHECK(r.time_kind == time_kind::gpu);
}

TEST_CASE("the file of release 1.2 has each rank's time") {
  const document doc = load_document(BENCH_TEST_DIR "/results/data/release-1.2.json");
  REQUIRE(doc.results.size() == 2);
  for (const result& r : doc.results) {
    CHECK(r.ranks.value().count == 2);
    CHECK(r.ranks.value().time_ns.size() == 2);
  }
}

TEST_CASE("a file of today is taken at its word, whatever its warnings and its command say") {
  const document doc = opened({slow_calls(), warned("first-call-only")},
                              R"("tuning_axes": [], "command": ["p", "--best", "n"])");
  CHECK(doc.run.tuning_axes.empty());
  CHECK(doc.results[0].time_ns->estimate == 100);
  CHECK_FALSE(doc.results[1].barred_by);
}
