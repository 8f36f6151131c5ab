#include "cuda/tracing/counter_plan.hpp"
#include "support/catch.hpp"

using namespace bench::detail;

namespace {

/// A profiler whose GPU has the metrics that `known` accepts, each with its name's length as value.
/// Like CUPTI's, it repeats the first patched metric's value for any other in the session.
bench::result collected(const std::vector<std::string>& asked,
                        const std::function<bool(const std::string&)>& known) {
  bench::result r;
  r.time_ns.emplace().estimate = 1e9;
  collect_counters(asked, r, [&](const auto& names, auto& values) -> const char* {
    for (const char* name : names) {
      if (!known(name)) return name;
    }
    std::optional<double> patched;
    for (const std::string name : names) {
      const auto own = static_cast<double>(name.size());
      const bool is_patched = name.find("_sass_") != std::string::npos;
      values[name] = is_patched ? *(patched = patched.value_or(own)) : own;
    }
    return nullptr;
  });
  return r;
}

bool begins(const std::string& name, const char* start) { return name.rfind(start, 0) == 0; }

}  // namespace

TEST_CASE("each counter has its own value, in the order asked, and an unknown one costs no other") {
  const std::vector<std::string> asked{"a_sass_1", "unknown", "b.pct", "a_sass_22", "b.pct"};
  const auto r = collected(asked, [](auto& name) { return name != "unknown"; });
  REQUIRE(r.counters.size() == 3);
  for (const bench::metric& m : r.counters) CHECK(m.value == static_cast<double>(m.name.size()));
  CHECK(r.counters[1].unit == "%");
  CHECK(r.counters[2].name == "a_sass_22");
  REQUIRE(r.warnings.size() == 1);
  CHECK_THAT(r.warnings[0].message, ContainsSubstring("'unknown'"));
}

TEST_CASE("the default set uses the names that the GPU has, and goes without the rest") {
  const auto renamed = collected({"default"}, [](auto& name) {
    return !begins(name, "dram") || begins(name, "dram__bytes_op_");
  });
  REQUIRE(renamed.counters.size() == 8);
  CHECK(renamed.counters[1].name == "dram__bytes_op_read.sum");
  CHECK(renamed.counters[0].value == renamed.counters[1].value + renamed.counters[2].value);

  const auto integrated = collected({"default"}, [](auto& name) { return !begins(name, "dram"); });
  CHECK(integrated.counters.size() == 5);
  CHECK((renamed.warnings.empty() && integrated.warnings.empty()));
}
