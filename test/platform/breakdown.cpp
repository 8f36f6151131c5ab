#include "cuda/tracing/trace.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <random>

using namespace bench;
using namespace bench::detail;

namespace {

operation kernel(std::string name, std::uint64_t start, std::uint64_t end, range_path ranges = {}) {
  operation op{operation_kind::kernel, std::move(name), start, end};
  op.ranges = std::move(ranges);
  return op;
}

}  // namespace

TEST_CASE("overlapping kernels are busy once, and counted each") {
  const auto parts =
      break_down({kernel("_Z1ai", 100, 200, {"outer"}), kernel("f", 150, 180, {"outer", "inner"}),
                  kernel("_Z1ai", 250, 300)},
                 true);
  CHECK(parts.span_ns == 200);
  CHECK(parts.busy_ns == 150);
  CHECK(parts.idle_ns == 50);

  REQUIRE(parts.operations.size() == 2);
  CHECK(parts.operations[0].name == "a(int)");
  CHECK(parts.operations[0].count == 2);
  CHECK(parts.operations[0].share == Approx(150.0 / 180));
  CHECK(parts.operations[1].name == "f");

  REQUIRE(parts.ranges.size() == 2);
  CHECK(parts.ranges[0].time_ns == 100);
  CHECK(parts.ranges[0].count == 2);
  CHECK(parts.ranges[1].name == "outer/inner");
  CHECK(parts.ranges[1].time_ns == 30);

  REQUIRE(parts.timeline.size() == 3);
  CHECK(parts.timeline[1].start_ns == 50);
  CHECK(parts.timeline[1].range == "outer/inner");
}

TEST_CASE("busy time is the number of instants at which something runs") {
  std::mt19937 random{7};
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<operation> call;
    std::vector<bool> running(400);
    std::uint64_t start = 1;
    for (int i = 0; i < 10; ++i) {
      start += random() % 30;
      call.push_back(kernel("k", start, start + 1 + random() % 50));
      for (auto t = start; t < call.back().end; ++t) running[t] = true;
    }
    const auto instants = std::count(running.begin(), running.end(), true);
    REQUIRE(break_down(call, false).busy_ns == static_cast<double>(instants));
  }
}

TEST_CASE("a kernel is not charged for waiting under dependent launch") {
  std::vector call{kernel("histogram", 1000, 20'000), kernel("scan", 1300, 22'000)};
  CHECK(break_down(call, true).operations.at(1).time_ns == 2000);
  CHECK(break_down(call, true).timeline.at(1).duration_ns == 20'700);
  call[1].stream = 1;
  CHECK(break_down(call, false).operations.at(1).time_ns == 20'700);
}

TEST_CASE("launches with other clusters are totalled apart") {
  std::vector call{kernel("k", 1, 2), kernel("k", 3, 4), kernel("k", 5, 6)};
  call[1].shape.emplace().cluster = {2, 1, 1};
  CHECK(total_of_each(call) == std::vector<std::size_t>{0, 1, 0});
}

TEST_CASE("totals take the operators of their like in a labelled call, longest first") {
  const std::vector call{kernel("f", 0, 10), kernel("g", 10, 50), kernel("h", 50, 70)};
  auto totals = break_down(call, false).operations;
  add_operators(
      totals, call,
      {kernel("g", 0, 1, {"#mm"}), kernel("g", 1, 2, {"#bmm", "inner"}), kernel("g", 2, 3, {"#mm"}),
       kernel("f", 3, 4, {"nvtx"}), kernel("x", 4, 5, {"#y"})});
  REQUIRE(totals.size() == 3);
  CHECK(totals[0].name + totals[1].name + totals[2].name == "ghf");
  CHECK(totals[0].framework_operator == "bmm, mm");
  CHECK_FALSE(totals[1].framework_operator);
  CHECK_FALSE(totals[2].framework_operator);
}
