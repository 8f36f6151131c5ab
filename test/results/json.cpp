#include "examples.hpp"
#include "io/json_node.hpp"
#include "support/catch.hpp"

#include <bench/error.hpp>

#include <cmath>
#include <limits>
#include <random>

using namespace bench;
using namespace bench::detail;
using namespace bench::test;

TEST_CASE("a format-1 file keeps its meaning") {
  const document doc = format_1();
  CHECK(doc.run.shard->index == 1);
  CHECK(doc.run.versions.cuda_runtime == "12.9");
  CHECK(doc.devices.at(0).peak_bytes_per_s == 2e12);
  const result& r = doc.results.at(0);
  CHECK(case_name(r.benchmark, r.axes) == "sort/n=1000000/T=float/fill=0.25/variant=radix");
  CHECK(r.time_ns->estimate == 10000);
  CHECK(r.time_ns->ci_low == 9950.5);
  CHECK(r.stop == stop_reason::sustain);
  CHECK(r.work.bytes_written == 4000000U);
  CHECK(r.breakdown->operations.at(0).shape->grid[1] == 2);
  CHECK(r.settings.flush == flush_mode::dirty);
  CHECK(r.settings.sustain == seconds{1.5});
  CHECK(doc.results.at(1).status == status::skipped);
  CHECK_FALSE(doc.results.at(1).device);
}

TEST_CASE("the parts of a document cross the pipe as single lines") {
  document doc = format_1();
  const std::string expected = render_json(doc);
  doc.results[0] = parse_result(to_line(doc.results[0]));
  doc.devices = parse_devices(to_line(doc.devices));
  doc.run.versions = parse_versions(to_line(doc.run.versions));
  CHECK(render_json(doc) == expected);

  doc.results[0].message = "two\nlines";
  CHECK(to_line(doc.results[0]).find('\n') == std::string::npos);
}

TEST_CASE("the contract's keys alone make a file") {
  const document doc = parse_document(R"({"format": "libbench", "format_version": 1,
    "run": {"complete": true}, "results": [{"benchmark": "scale", "axes": {"n": 4}, "device": 1,
    "backend": "cold", "status": "ok", "time_ns": {"estimate": 3010.4}, "samples_ns": [1, 2]}]})");
  const result& r = doc.results.at(0);
  CHECK(r.id == "scale/n=4/cold/device=1");
  CHECK(r.sample_count == 2);
  CHECK_THAT(to_line(r), ContainsSubstring(R"("estimate":3010.4,"ci_low":null,"ci_high":null,)"
                                           R"("median":null)"));
}

TEST_CASE("a re-saved file reads the same") {
  const std::string text = format_1_text();
  const std::string variant = GENERATE_REF(
      "\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n\t "),
      replaced(text, R"("format_version": 1)", R"("format_version": 1.0, "new": [{"key": 1}])"),
      replaced(text, R"("n":1000000,"T":"float")", R"("T":"\u0066loat","n":1e6)"),
      replaced(text, R"("device":0,)", R"("device":0.0,)"),
      replaced(text, R"("memory_bytes":85017493504)", R"("memory_bytes":8.5017493504e+10)"));
  CHECK(render_json(parse_document(variant)) == render_json(format_1()));
}

TEST_CASE("a bad file is refused with its cause") {
  const std::string text = format_1_text();
  const auto refused = [](const std::string& bad, const std::string& cause) {
    CHECK_THROWS_AS(parse_document(bad), usage_error);
    CHECK_THROWS_WITH(parse_document(bad), ContainsSubstring(cause));
  };
  refused(" \r\n", "empty");
  refused(text.substr(0, text.size() / 2), "truncated");
  refused("\"cut", "truncated");
  refused("id,time\n", "not valid JSON");
  refused("[1]", "not a libbench result file");
  refused(R"({"context": {}, "benchmarks": []})", "not a libbench result file");
  refused(std::string(max_json_depth + 1, '['), "nested deeper");
  refused(replaced(text, ": 1,", ": 2,"), "version 2 is newer");
  refused(replaced(text, "1.25", "1e999"), "overflow");
  refused(replaced(text, R"("backend":"cpu",)", ""), R"(results[1]: "backend" is missing)");
  refused(replaced(text, "\"skipped\"", "\"fine\""),
          "results[1].status: \"fine\" is not one of ok");
  refused(replaced(text, "\"estimate\":10000", "\"estimate\":\"1\""),
          "results[0].time_ns.estimate: expected a number, found text");
  refused(replaced(text, "\"estimate\":10000", "\"estimate\":0"), "above zero");
  refused(replaced(text, "\"batch\":4", R"("busy_ns":{"estimate":0})"), "above zero");
  refused(replaced(text, "\"batch\":4", "\"batch\":-4"), "results[0].batch");
  refused(replaced(text, "\"device\":0", "\"device\":4294967296"), "too large");
  refused(replaced(text, "\"index\":1", "\"index\":2"), "run.shard");
}

TEST_CASE("brackets inside text are not nesting") {
  const std::string name = "\\\"" + std::string(2 * max_json_depth, '[');
  CHECK(parse_result(to_line(timed_result(name, 1))).benchmark == name);
}

TEST_CASE("bad bytes and numbers from a benchmark are written, not fatal") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  result r = timed_result("caf\xE9", 10, {{"limit", infinity}});
  r.metrics = {{"error", std::nan(""), ""}};
  r.work.flops = infinity;
  const result back = parse_result(to_line(r));
  CHECK(back.benchmark == "caf\uFFFD");
  CHECK(back.axes.at(0).value.text() == "inf");
  CHECK(std::isnan(back.metrics.at(0).value));
  CHECK_FALSE(back.work.flops);
}

TEST_CASE("measurements are rounded, and the user's numbers are not") {
  std::mt19937_64 random{1};
  for (int i = 0; i < 200; ++i) {
    const double x = std::pow(10, std::uniform_real_distribution{-4.0, 13.0}(random));
    const auto n = static_cast<std::int64_t>(random());
    result r = timed_result("b", x, {{"x", x}, {"n", n}});
    r.metrics = {{"m", x, ""}};
    r.work.items = random();
    const result back = parse_result(to_line(r));
    REQUIRE(std::abs(back.time_ns->estimate - x) <= 5e-7 * x);
    REQUIRE(back.axes.at(0).value.floating() == x);
    REQUIRE(back.axes.at(1).value.integer() == n);
    REQUIRE(back.metrics.at(0).value == x);
    REQUIRE(back.work.items == r.work.items);
  }
  CHECK_THAT(to_line(timed_result("b", 1e4 / 3)), ContainsSubstring(R"("estimate":3333.333,)"));
}

TEST_CASE("a damaged file is refused, or read as one that can be written and read again") {
  const std::string text = format_1_text();
  const std::string alphabet = "0123456789-.e\"{}[],:n\\ \xFF";
  std::mt19937 random{2};
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    std::string damaged = text;
    damaged[random() % text.size()] = alphabet[random() % alphabet.size()];
    std::string saved;
    try {
      saved = render_json(parse_document(damaged));
    } catch (const usage_error&) {
      ++refused;
      continue;
    }
    REQUIRE_NOTHROW(parse_document(saved));
  }
  CHECK(refused > 30);
  CHECK(refused < 270);
}
