#include "run.hpp"

#include <nvbench/nvbench.cuh>

#include <map>
#include <thread>

enum class side { left = 3, right = 7 };
enum class unnamed { first = -2 };
struct plain {};
struct twin_a {};
struct twin_b {};

NVBENCH_DECLARE_ENUM_TYPE_STRINGS(
    side, [](side s) { return s == side::left ? "L" : "R"; }, [](side) { return ""; })
NVBENCH_DECLARE_TYPE_STRINGS(twin_a, "twin", "");
NVBENCH_DECLARE_TYPE_STRINGS(twin_b, "twin", "");

namespace {

using nvbench::type_list;
using strings = std::vector<std::string>;

strings seen;  // what the benchmark functions were called with

void idle(nvbench::state& state) {
  state.exec([](nvbench::launch& launch) { bench::do_not_optimize(launch); });
}

strings ids(const std::vector<bench::result>& results) {
  strings all;
  for (const auto& r : results) all.push_back(r.id);
  return all;
}

void values(nvbench::state& state) {
  seen.push_back(std::to_string(state.get_int64("n")) + " " + state.get_string("mode") + " " +
                 std::to_string(state.get_float64_or_default("load", 9)) + " " +
                 std::to_string(state.get_int64_or_default("absent", 5)));
  idle(state);
}
NVBENCH_BENCH(values)
    .set_is_cpu_only(true)
    .add_int64_power_of_two_axis("n", nvbench::range(2, 6, 4))
    .add_float64_axis("load", {0.5, 0.5})
    .add_string_axis("mode", {"fast"});

TEST_CASE("axes reach the benchmark, and the command line overrides them") {
  seen.clear();
  CHECK(ids(run({"-b", "values"})) ==
        strings{"values/n=4/load=0.5/mode=fast/cpu", "values/n=64/load=0.5/mode=fast/cpu"});
  run({"-b", "values", "-a", "n[pow2]=10", "-a", "load=2", "-a", "mode=7"});
  CHECK(seen == strings{"4 fast 0.500000 5", "64 fast 0.500000 5", "1024 7 2.000000 5"});
}

template <class T, side Side>
void typed(nvbench::state& state, type_list<T, nvbench::enum_type<Side>> /*types*/) {
  seen.push_back(state.get_string("Key") + std::to_string(sizeof(T)) + state.get_string("Side") +
                 std::to_string(static_cast<int>(Side)));
  idle(state);
}
void typed(nvbench::state& state, type_list<double, nvbench::enum_type<side::left>> /*types*/) {
  state.skip("no such kernel");
}
NVBENCH_BENCH_TYPES(typed, NVBENCH_TYPE_AXES(type_list<nvbench::int8_t, nvbench::float64_t>,
                                             nvbench::enum_type_list<side::left, side::right>))
    .set_is_cpu_only(true)
    .set_type_axes_names({"Key", "Side"});

TEST_CASE("each combination of types runs its own overload") {
  seen.clear();
  const auto results = run({"-b", "typed"});
  CHECK(seen == strings{"I81L3", "I81R7", "F648R7"});
  REQUIRE(results.size() == 4);
  CHECK(results[2].id == "typed/Key=F64/Side=L/cpu");
  CHECK(results[2].status == bench::status::skipped);
  CHECK(results[2].message == "no such kernel");
  CHECK(ids(run({"-b", "typed", "-a", "Key=I8", "-a", "Side=R"})) ==
        strings{"typed/Key=I8/Side=R/cpu"});
}

template <class... Ts>
void labels(nvbench::state& state, type_list<Ts...> /*types*/) {
  seen.push_back(state.get_string("T") + " " + nvbench::demangle<Ts...>());
  idle(state);
}
NVBENCH_BENCH_TYPES(labels, NVBENCH_TYPE_AXES(type_list<plain, twin_a, twin_b>))
    .set_is_cpu_only(true);
NVBENCH_BENCH(idle).set_name("labels").set_is_cpu_only(true);

TEST_CASE("types and benchmarks that share a name stay apart") {
  seen.clear();
  run({"-b", "labels"});
  CHECK(seen == strings{"plain plain", "twin twin_a", "twin#2 twin_b"});
  CHECK(run({"-b", "labels#2"}).size() == 1);
}

TEST_CASE("constants go by their number") {
  CHECK(nvbench::type_strings<nvbench::enum_type<unnamed::first>>::input_string() == "-2");
  CHECK(nvbench::type_strings<std::integral_constant<unsigned, 64>>::input_string() == "64");
  CHECK(nvbench::type_strings<nvbench::enum_type<~0ULL>>::input_string() == "18446744073709551615");
  CHECK(nvbench::type_strings<std::true_type>::input_string() == "1");
  CHECK(nvbench::type_strings<std::true_type>::description() ==
        "std::integral_constant<bool, true>");
}

/// Describes a join of two tables, partly before its body runs and partly after.
void join(nvbench::state& state) {
  constexpr std::size_t orders = 700;
  constexpr std::size_t customers = 30;
  state.add_buffer_size(4096, "hash table");
  auto& matched = state.add_summary("matched");
  state.add_summary("debugging").set_int64("value", 1);
  state.add_element_count(orders, "orders");
  state.add_global_memory_reads<std::uint16_t>(orders);
  state.add_element_count(customers);
  state.add_global_memory_reads(customers);  // bytes, when no type is given
  state.add_global_memory_writes<std::uint64_t>(orders / 2, "rows");

  idle(state);

  matched.set_float64("value", 0.5);
  matched.set_string("hint", "percentage");
  state.get_summary("debugging").set_string("hide", "");
  auto& built_in = state.get_summary("nv/batch/walltime");  // may be edited, and is never a metric
  built_in.remove_value("hide");
}
NVBENCH_BENCH(join).set_is_cpu_only(true);

TEST_CASE("counts add up, and summaries become metrics even after exec") {
  const auto r = run({"-b", "join"}).at(0);
  CHECK(r.work.items == 730U);
  CHECK(r.work.bytes_read == 1430U);
  CHECK(r.work.bytes_written == 2800U);
  std::map<std::string, double> metrics;
  for (const auto& m : r.metrics) metrics[m.name + ":" + m.unit] = m.value;
  CHECK(metrics ==
        decltype(metrics){
            {"orders:", 700}, {"rows:B", 2800}, {"matched:%", 50}, {"hash table:B", 4096}});
}

void manual(nvbench::state& state) {
  using namespace std::chrono_literals;
  namespace tag = nvbench::exec_tag;
  state.exec(tag::no_gpu | tag::timer | tag::sync, [](nvbench::launch&, auto& timer) {
    std::this_thread::sleep_for(2ms);
    timer.start();
    timer.stop();
  });
}
NVBENCH_BENCH(manual).set_is_cpu_only(true).set_min_samples(12).set_timeout(0.5);

TEST_CASE("the timer tag marks the region, and settings carry over") {
  const auto r = run({"-b", "manual"}).at(0);
  CHECK(r.time_ns.value().min < 1e6);
  CHECK(r.settings.min_samples == 12);
  CHECK(r.settings.timeout.count() == 0.5);
}

NVBENCH_BENCH(idle)
    .set_name("own_rule")
    .set_is_cpu_only(true)
    .add_int64_axis("i", {1, 2})
    .set_stopping_criterion("tally")
    .set_criterion_param_int64("enough", 17);
NVBENCH_BENCH(idle)
    .set_name("fixed_count")
    .set_is_cpu_only(true)
    .set_stopping_criterion("sample-count")
    .set_criterion_param_int64("target-samples", 23);

struct tally final : nvbench::stopping_criterion_base {
  tally() : stopping_criterion_base{"tally", {{"enough", nvbench::int64_t{99}}}} {}
  void do_initialize() override { count = 0; }
  void do_add_measurement(double seconds) override { count += seconds < 1e-3 ? 1 : 0; }
  bool do_is_finished() override { return count >= m_params.get_int64("enough"); }
  int count = -1000;
};
NVBENCH_REGISTER_CRITERION(tally);

TEST_CASE("a criterion starts afresh for each result") {
  const auto results = run({"-b", "own_rule", "-b", "fixed_count"});
  REQUIRE(results.size() == 3);
  CHECK(results[0].sample_count == 17);
  CHECK(results[1].sample_count == 17);
  CHECK(results[2].sample_count == 23);
}

NVBENCH_BENCH(idle)
    .set_name("count_below_minimum")
    .set_is_cpu_only(true)
    .set_min_samples(31)
    .set_stopping_criterion("sample-count")
    .set_criterion_param_int64("target-samples", 23);

TEST_CASE("a count in the source is raised to the minimum") {
  CHECK(run({"-b", "count_below_minimum"}).at(0).sample_count == 31);
}

TEST_CASE("the command line's criterion replaces the benchmark's, for the -b before it") {
  const auto chosen = [](std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), {"-b", "fixed_count", "--stopping-criterion"});
    return run(arguments);
  };
  CHECK_FALSE(chosen({"entropy", "--timeout", "0.1"}).at(0).settings.samples);
  CHECK(chosen({"sample-count"}).at(0).sample_count == 100);
  CHECK(chosen({"sample-count", "--target-samples", "12"}).at(0).sample_count == 12);
  const auto results = chosen({"tally", "-b", "own_rule"});
  CHECK(results.at(0).stop == bench::stop_reason::rule);
  CHECK(results.at(0).sample_count >= 99);
  CHECK(results.at(1).sample_count < 99);
}

TEST_CASE("a program's own option may not be named like one of nvbench's") {
  std::string given;
  bench::program own;
  own.option("jsonbin", "", [&](const std::string& text) { given = text; });
  const std::vector arguments{"compat", "--jsonbin", "-", "--version"};
  CHECK(own.run(4, arguments.data()) == 2);
  CHECK(given.empty());
}

void wants_gpu(nvbench::state& state) {
  state.exec(nvbench::exec_tag::gpu, [](nvbench::launch&) {});
}
NVBENCH_BENCH(wants_gpu).set_is_cpu_only(true);
NVBENCH_BENCH(values).set_name("no_axis").set_is_cpu_only(true);
NVBENCH_BENCH(values)
    .set_name("kind")
    .set_is_cpu_only(true)
    .add_string_axis("mode", {"a"})
    .add_float64_axis("n", {1});
NVBENCH_BENCH(idle).set_name("names").set_is_cpu_only(true).set_type_axes_names({"T"});
NVBENCH_BENCH(idle).set_name("big").set_is_cpu_only(true).add_int64_power_of_two_axis("n", {64});
NVBENCH_BENCH(idle).set_name("rule").set_is_cpu_only(true).set_stopping_criterion("taly");

TEST_CASE("a mistake fails its case and names the cause") {
  for (const auto& [name, cause] : {std::pair{"wants_gpu", "exec_tag::gpu"},
                                    {"no_axis", "there is no value named"},
                                    {"kind", "'n' is not an int64"},
                                    {"names", "1 names for 0 type axes"},
                                    {"big", "exponent 64"},
                                    {"rule", "'taly'"}}) {
    const auto r = run({"-b", name}, 1).at(0);
    CHECK(r.status == bench::status::failed);
    CHECK_THAT(r.message.value_or(""), ContainsSubstring(cause));
  }
}

TEST_CASE("ranges include their end, and floating ones go up to half a step past it") {
  using integers = std::vector<std::int64_t>;
  CHECK(nvbench::range(3, 5) == integers{3, 4, 5});
  CHECK(nvbench::range(-4, 9, 6) == integers{-4, 2, 8});
  CHECK(nvbench::range(0.1, 0.7, 0.2) == std::vector{0.1, 0.3, 0.5, 0.7});
  CHECK(nvbench::range(0.1F, 0.34F, 0.1F) == std::vector{0.1, 0.2, 0.3});
  CHECK(nvbench::range(0.0, 1.0, 0.6) == std::vector{0.0, 0.6, 1.2});
  CHECK(nvbench::range(0.0, 1.0, 0.45) == std::vector{0.0, 0.45, 0.9});
  CHECK(nvbench::range(1e9F, 1e9F, 1.0F).size() == 1);  // adding the step changes nothing
  CHECK(nvbench::range(5, 3).empty());
  CHECK(nvbench::range(3, 5, 0).empty());
}

using letters = type_list<char, short>;
static_assert(nvbench::tl::size<letters>{} == 2);
static_assert(std::is_same_v<nvbench::tl::get<1, letters>, short>);
static_assert(
    std::is_same_v<nvbench::tl::concat<letters, type_list<int>>, type_list<char, short, int>>);
static_assert(std::is_same_v<nvbench::tl::cartesian_product<type_list<letters, type_list<int>>>,
                             type_list<type_list<char, int>, type_list<short, int>>>);

TEST_CASE("foreach visits types in order") {
  std::vector<std::size_t> sizes;
  nvbench::tl::foreach<letters>(
      [&](auto t) { sizes.push_back(sizeof(typename decltype(t)::type)); });
  CHECK(sizes == std::vector<std::size_t>{1, 2});
}

}  // namespace
