#include "cuda/tracing/attribution.hpp"
#include "support/catch.hpp"

using namespace bench::detail;

namespace {

operation ran(std::uint64_t start, std::uint32_t correlation, std::uint64_t node = 0) {
  return {bench::operation_kind::kernel, "k", start, start + 1, 7, correlation, node};
}

}  // namespace

TEST_CASE("pushed ranges nest within their own domain") {
  const int cub = 0;
  open_ranges ranges;
  ranges.push(nullptr, "outer");
  ranges.push(&cub, "sum");
  ranges.push(nullptr, "inner");
  CHECK(ranges.current() == range_path{"outer", "sum", "inner"});
  ranges.pop(&cub);
  CHECK(ranges.current() == range_path{"outer", "inner"});
  ranges.pop(&cub);  // This one was pushed before tracing began.
  ranges.pop(nullptr);
  CHECK(ranges.current() == range_path{"outer"});
}

TEST_CASE("a pushed range is its thread's, and a started one is everyone's") {
  open_ranges ranges;
  ranges.push(nullptr, "mine");
  ranges.start(0, "first");
  ranges.start(1, "second");
  range_path elsewhere;
  std::thread{[&] {
    ranges.pop(nullptr);
    ranges.end(0);
    elsewhere = ranges.current();
  }}.join();
  CHECK(elsewhere == range_path{"second"});
  CHECK(ranges.current() == range_path{"mine", "second"});
}

TEST_CASE("operations are sorted out by the call that queued them, in whatever order they come") {
  attribution known;
  known.note_other_call(1);
  known.note_body_call(2, {"a"});
  known.note_body_call(2, {"a", "b"});  // The driver's call inside the runtime's has the same id.
  known.note_other_call(4);
  const auto body = known.of_body({ran(40, 4), ran(30, 3), ran(10, 1), ran(20, 2)});
  REQUIRE(body.size() == 2);
  CHECK(body[0].ranges == range_path{"a"});
  CHECK(body[1].ranges.empty());
}

TEST_CASE("a replayed node has the ranges of its capture, whatever its correlation id says") {
  attribution known;
  known.note_other_call(1);
  known.note_body_call(2, {"launch"});
  known.note_node(100, {"captured"});
  known.note_clone(200, 100);
  known.note_clone(300, 200);
  known.note_clone(400, 999);
  const auto body = known.of_body({ran(1, 1, 300), ran(2, 2, 200), ran(3, 2, 400)});
  REQUIRE(body.size() == 3);
  CHECK(body[0].ranges == range_path{"captured"});
  CHECK(body[1].ranges == range_path{"captured"});
  CHECK(body[2].ranges == range_path{"launch"});
}

TEST_CASE("another thread's work between calls is dropped, and a launch's own name stands") {
  attribution known;
  known.note_other_call(1);
  known.note_name(2, "loaded now");
  const auto body = known.of_body({ran(1, 1), ran(2, 2)});
  REQUIRE(body.size() == 1);
  CHECK(body[0].name == "loaded now");
}
