// Each test follows a section of the manual, on the host.

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

#include <bench/backend.hpp>
#include <bench/bench.hpp>
#include <bench/measure.hpp>

#include <chrono>
#include <limits>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

struct pixel {};
BENCH_TYPE_NAME("px", pixel);

namespace {

using namespace std::chrono_literals;
using names = std::vector<std::string>;

/// Bodies add what they would have taken to this clock, so that every time is known.
bench::nanoseconds clock_reading{};
void take(double ns) { clock_reading += bench::nanoseconds{ns}; }

class clocked final : public bench::backend {
  struct reader final : bench::sampler, bench::timer {
    explicit reader(bench::workload& w) : work{w} {}
    bench::nanoseconds sample(std::size_t calls) override {
      work.run(*this, calls);
      return taken;
    }
    void start() override { clock_reading = {}; }
    void stop() override { taken = clock_reading; }

    bench::workload& work;
    bench::nanoseconds taken{};
  };

 public:
  [[nodiscard]] std::string name() const override { return "clocked"; }
  [[nodiscard]] bench::backend_traits traits() const override {
    bench::backend_traits t;
    t.host_timed = true;
    return t;
  }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    return std::make_unique<reader>(work);
  }
};
BENCH_BACKEND(clocked);

template <class F>
std::vector<bench::result> measured(F function) {
  return bench::measure_case(function, "clocked");
}

/// Runs a program, and gives the id of each result.
names ids_from(std::vector<const char*> arguments, bench::program& program) {
  const scratch_folder folder;
  const std::string csv = folder / "out.csv";
  arguments.insert(arguments.begin(), {"manual", "--in-process", "-q", "--csv", csv.c_str()});
  REQUIRE(program.run(static_cast<int>(arguments.size()), arguments.data()) == 0);
  names ids;
  std::istringstream rows{read_file(csv)};
  for (std::string row; std::getline(rows, row);) ids.push_back(row.substr(0, row.find(',')));
  return {ids.begin() + 1, ids.end()};
}

void plain(bench::state& s) {
  s.measure([] { take(1); });
}
BENCH(plain)
    .name("zipped")
    .cpu()
    .axis("rows", bench::range(1, 5, 4))
    .axis("word", {"a", "b"})
    .zip({"rows", "word"})
    .axis("block", bench::powers_of_two(7, 8))
    .fixed("block")
    .samples(1);

template <class T>
void typed(bench::state& s) {
  plain(s);
}
BENCH_TYPES(typed, "T", float, pixel).cpu().precision(50).precision_floor(1us).min_samples(2);

enum class order { rows, columns };

template <class T, class Order>
void product(bench::state& s) {
  plain(s);
}
BENCH_TYPE_PRODUCT(product, bench::types<int>{"T"},
                   bench::constants<order::rows, order::columns>{"order"})
    .cpu()
    .timeout(10ms)
    .warm_up(1ms)
    .recheck();

}  // namespace

TEST_CASE("the state: work and metrics are reported as given") {
  const bench::result r = measured([](bench::state& s) {
                            s.items(3).bytes(8, 4).flops(6).metric("error", 0.5, "ulp");
                            s.measure([] { take(2000); });
                            s.metric("doubled", 2 * s.results().at(0).time_ns.value().estimate);
                          }).at(0);
  CHECK(r.time_ns.value().estimate == 2000);
  CHECK(r.time_kind == bench::time_kind::host);
  CHECK((r.work.items == 3U && r.work.bytes_read == 8U && r.work.bytes_written == 4U));
  CHECK((r.work.flops == 6 && r.work.arithmetic == bench::arithmetic::fp32));
  CHECK(r.metrics.at(0).unit == "ulp");
  CHECK(r.metrics.at(1).value == 4000);
}

TEST_CASE("the state: a skip, a failed check and an impossible count leave no time") {
  CHECK(measured([](bench::state& s) { s.skip("too large"); }).at(0).message == "too large");
  const auto wrong = [](bench::state& s) { plain(s.check([] { return false; })); };
  CHECK(measured(wrong).at(0).cause == bench::failure_cause::check);
  const double count = GENERATE(-1.0, std::numeric_limits<double>::quiet_NaN());
  const bench::result r = measured([&](bench::state& s) { plain(s.flops(count)); }).at(0);
  CHECK_FALSE(r.time_ns);
  CHECK_THAT(r.message.value(), ContainsSubstring("flops must be a count"));
}

TEST_CASE("axes and settings: each way to register gives its cases") {
  bench::program program;
  CHECK(ids_from({"-b", "zipped", "-a", "block=256", "-b", "typed", "-b", "product"}, program) ==
        names{"zipped/rows=1/word=a/block=256/cpu", "zipped/rows=5/word=b/block=256/cpu",
              "typed/T=float/cpu", "typed/T=px/cpu", "product/T=int/order=rows/cpu",
              "product/T=int/order=columns/cpu"});
}

TEST_CASE("bodies that change their input: neither a reset nor unmarked work is timed") {
  const auto with_reset = [](bench::state& s) {
    s.reset([] { take(9000); }).measure([] { take(2000); });
  };
  const auto with_region = [](bench::state& s) {
    s.measure([](bench::timer& timer) {
      take(9000);
      timer.start();
      take(2000);
      timer.stop();
    });
  };
  for (const bench::result& r : {measured(with_reset).at(0), measured(with_region).at(0)}) {
    CHECK(r.time_ns.value().estimate == 2000);
    CHECK(r.isolated);
  }
}

TEST_CASE("comparing variants: each has its speed-up over the first") {
  const auto results = measured([](bench::state& s) {
    s.variant("scalar", [] { take(6000); });
    s.variant("vector", [] { take(2000); });
    s.measure();
  });
  CHECK(results.at(1).axes.at(0).value.text() == "vector");
  CHECK(results.at(1).speedup.value().estimate == Approx(3));
  CHECK(results.at(1).speedup.value().baseline == "scalar");
}

TEST_CASE("tuning: the quickest variant that is right wins a race") {
  const auto results = measured([](bench::state& s) {
    const double& unit = s.shared<double>({}, [] { return 1000.0; });
    s.variant("slow", [&] { take(9 * unit); });
    s.variant("wrong", [&] { take(unit); }).variant_check([] { return false; });
    s.variant("quick", [&] { take(2 * unit); });
    s.race();
  });
  CHECK(results.at(0).race.value().outcome == bench::race_outcome::beaten);
  CHECK(results.at(1).status == bench::status::failed);
  CHECK(results.at(2).race.value().outcome == bench::race_outcome::best);
  CHECK(results.at(2).race.value().axes == names{"variant"});
}

TEST_CASE("your own main: options are parsed before its benchmarks are added") {
  int largest = 0;
  bench::program program;
  program.option("--largest", "Largest", [&](const std::string& n) { largest = std::stoi(n); });
  program.on_parsed([&] { bench::add("clear", plain).cpu().axis("MiB", {largest}).samples(1); });
  CHECK(ids_from({"--largest", "64", "-b", "clear"}, program) == names{"clear/MiB=64/cpu"});
}

TEST_CASE("your own main: an option may not take the name of one of the library's") {
  const std::vector arguments{"manual", "--version"};
  CHECK(bench::program{}.flag("--rush", "", [] {}).run(2, arguments.data()) == 0);
  CHECK(bench::program{}.flag("--race", "", [] {}).run(2, arguments.data()) == 2);
}

TEST_CASE("timing inside a program: a rule stops it, and the result can be written") {
  bench::settings how;
  how.stop_when = [](const bench::sampling_progress& p) { return p.count >= 12; };
  bench::result r = bench::measure([] { take(2000); }, "clocked", how);
  CHECK(r.stop == bench::stop_reason::rule);
  CHECK(r.time_ns.value().estimate == 2000);

  const scratch_folder folder;
  r.benchmark = "iota";
  bench::write_results(folder / "out.json", {r});
  CHECK_THAT(read_file(folder / "out.json"), ContainsSubstring(R"("id":"iota/clocked")"));
}
