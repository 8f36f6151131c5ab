// The library as a guest in someone else's process. `tools/dev threads` runs this under TSan.

#include "io/destination.hpp"
#include "io/json.hpp"
#include "plan/registered.hpp"
#include "plan/registry.hpp"
#include "run/request.hpp"
#include "run/supervisor.hpp"
#include "stand_in.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

#include <bench/measure.hpp>
#include <bench/program.hpp>

#include <array>
#include <thread>

using namespace bench;
using namespace bench::detail;

namespace {

struct guest : empty_registry {
  guest() { stand_in::now() = {}; }

  static int run(std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), {"guest", "--in-process", "-q"});
    return program{}.run(static_cast<int>(arguments.size()), arguments.data());
  }

  const int& releases = stand_in::now().times_released;
};

class own_backend final : public backend {
 public:
  explicit own_backend(std::string name) : name_{std::move(name)} {}
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] backend_traits traits() const override { return cpu_.traits(); }
  std::unique_ptr<sampler> open(workload& work) override { return cpu_.open(work); }

 private:
  std::string name_;
  backend& cpu_ = find_backend(this_machine(), {}, "cpu");
};

result on_host() {
  return measure([] {}, "cpu");
}

}  // namespace

TEST_CASE_METHOD(guest, "the machine is released whichever way measuring ends") {
  CHECK(measure([](cudaStream_t) {}).status == status::ok);
  CHECK(releases == 1);
  CHECK(measure([] { throw 1; }, "cpu").status == status::failed);
  CHECK(releases == 2);
  CHECK_THROWS_AS(measure([] {}, "tepid"), usage_error);
  CHECK(releases == 3);
}

TEST_CASE_METHOD(guest, "only the outermost call releases the machine") {
  int seen_inside = -1;
  const auto nested = [&](state& s) {
    s.metric("inner", on_host().time_ns.value().estimate);
    seen_inside = releases;
    s.measure([] {});
  };
  SECTION("measure_case") { CHECK(measure_case(nested, "cpu").at(0).metrics.at(0).value == 1000); }
  SECTION("a run in this process, whose benchmarks may also wait for a thread that measures") {
    bench::add("nested", [&](state& s) {
      std::thread{on_host}.join();
      nested(s);
    }).cpu();
    CHECK(run({}) == 0);
  }
  CHECK(seen_inside == 0);
  CHECK(releases == 1);
}

TEST_CASE_METHOD(guest, "threads take turns to measure, and may register meanwhile") {
  constexpr std::size_t rounds = 5;
  std::array<std::size_t, 4> measured{};
  std::size_t turn_of = 0;  // not atomic: the turns must order every access
  std::vector<std::thread> threads;
  threads.reserve(measured.size());
  for (std::size_t t = 0; t < measured.size(); ++t) {
    threads.emplace_back([&, t] {
      for (std::size_t round = 0; round < rounds; ++round) {
        const std::string name = "own" + std::to_string((t * rounds) + round);
        add_backend(std::make_unique<own_backend>(name));
        add(name).axis("n", range(1, 3));
        const auto function = [&](state& s) {
          turn_of = t;
          s.measure([] { std::this_thread::yield(); });
          if (on_host().status != status::ok || turn_of != t) throw error{"disturbed"};
        };
        const result r = measure_case(function, name).at(0);
        if (r.status == status::ok && r.backend == name) ++measured.at(t);
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(measured == decltype(measured){rounds, rounds, rounds, rounds});
  CHECK(releases == 20);
  CHECK(registered.benchmarks.size() == 20);
}

TEST_CASE_METHOD(guest, "the registry can be cleared between runs, but not during one") {
  const auto register_all = [] {
    bench::add("f", [](state& s) { s.measure([] {}); }).cpu();
    add_backend(std::make_unique<own_backend>("own"));
  };
  register_all();
  CHECK(run({}) == 0);
  const result refused = measure([] { this_runner().clear_registry(); }, "own");
  CHECK_THAT(refused.message.value_or(""), ContainsSubstring("during a measurement"));

  this_runner().clear_registry();
  CHECK_THROWS_AS(measure([] {}, "own"), usage_error);
  register_all();
  CHECK(run({}) == 0);
}

TEST_CASE_METHOD(guest, "another thread can cancel a measurement, and only that one") {
  const auto cancel = [] { std::thread{[] { this_runner().cancel.request(); }}.join(); };
  CHECK(measure(cancel, "cpu").cause == failure_cause::cancelled);
  CHECK(on_host().status == status::ok);
}

TEST_CASE_METHOD(guest, "a worker's job has what was sent, and can be cancelled") {
  add("f");
  plan_entry entry = entry_for(registered.benchmarks.back());
  for (const auto& b : this_machine().backends()) entry.backends.push_back(b.instance);
  std::string every_byte;
  for (int c = 0; c < 256; ++c) every_byte += static_cast<char>(c);
  job_request sent{0, 2, 18446744073709551615U, {1, 3}, {}, {}};
  sent.faulted_variants = {{"", ""}, {every_byte, "a\nb"}};
  sent.competes = true;
  sent.time_to_beat = {{"my own", 0.1}, {"hot", 1e21}};
  const job j = requested_job(plan{{entry}}, parse_request(request_text(sent)));
  CHECK(j.faulted_variants == sent.faulted_variants);
  CHECK(j.competes);
  CHECK(j.time_to_beat == sent.time_to_beat);
  CHECK(j.device == 2);
  CHECK(j.layout_seed == 18446744073709551615U);
  CHECK(j.backends == std::vector{entry.backends[1], entry.backends[3]});
  CHECK(j.cancel == &this_runner().cancel);
}

TEST_CASE("the default case timeout allows for the warm-up of every variant") {
  plan_entry entry;
  entry.backends.resize(2);
  entry.settings.warm_up = seconds{60};
  run_options options;
  CHECK(case_time_limit(options, entry, 2400) > 2 * 2400 * entry.settings.warm_up);
  options.case_timeout = seconds{5};
  CHECK(case_time_limit(options, entry, 2400) == seconds{5});
}

TEST_CASE_METHOD(guest, "a shared value lasts for one call of measure_case") {
  auto token = std::make_shared<int>();
  const auto function = [&](state& s) {
    for (int i = 0; i < 2; ++i) s.shared<std::shared_ptr<int>>({}, [&] { return token; });
    s.metric("holders", static_cast<double>(token.use_count())).measure([] {});
  };
  for (int call = 0; call < 2; ++call) {
    CHECK(measure_case(function, "cpu").at(0).metrics.at(0).value == 3);
    CHECK(token.use_count() == 1);
  }
}

TEST_CASE_METHOD(guest, "a shared value can use neither an unknown axis nor the case's memory") {
  const auto message = [](void (*function)(state&)) {
    return measure_case(function).at(0).message.value_or("");
  };
  CHECK_THAT(message([](state& s) { s.shared<int>({"m"}, [] { return 1; }); }),
             ContainsSubstring("the axis 'm', but has no axes"));
  CHECK_THAT(message([](state& s) { s.shared<void*>({}, [&] { return s.memory_resource(); }); }),
             ContainsSubstring("lasts for one case"));
}

TEST_CASE_METHOD(guest, "measured results are named, and written with their devices") {
  const scratch_folder folder;
  const std::string path = folder / "out.json";
  std::vector<result> results(2, measure([](cudaStream_t) {}));
  results.push_back(on_host());
  write_file(path, "precious");
  CHECK_THAT(refusal([&] { write_results(path, results); }),
             ContainsSubstring("two results have the id 'measure/cold'"));
  CHECK(read_file(path) == "precious");

  results[0].benchmark = "scale";
  results[1].axes = {{"n", 4}};
  write_results(path, results);
  const document doc = load_document(path);
  REQUIRE(doc.results.size() == 3);
  CHECK(doc.results[0].id == "scale/cold");
  CHECK(doc.results[1].id == "measure/n=4/cold");
  CHECK(doc.results[2].time_ns.value().estimate == 1000);
  CHECK(doc.devices.at(0).name == "Stand-in");
  CHECK(doc.run.versions.driver == "1.2.3");
  CHECK(doc.run.complete);
  CHECK_FALSE(doc.run.library_version.empty());
}

TEST_CASE_METHOD(guest, "writing results of the host does not start the machine") {
  const scratch_folder folder;
  const result r = on_host();
  stand_in::now().times_prepared = 0;
  write_results(folder / "out.json", {r});
  CHECK(stand_in::now().times_prepared == 0);
  CHECK_THROWS_WITH(write_results(folder / "no/out.json", {r}), ContainsSubstring("No such file"));
}
