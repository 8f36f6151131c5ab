#include "run.hpp"

#include <nvbench/nvbench.cuh>

#include <algorithm>
#include <functional>
#include <utility>

namespace {

std::function<void(nvbench::state&)> present_function;

NVBENCH_BENCH(present_function)
    .set_name("any")
    .set_is_cpu_only(true)
    .add_string_axis("z", {"text"})
    .add_int64_axis("a", {4});

bench::result result_of(std::function<void(nvbench::state&)> function, int exit_status = 0) {
  present_function = std::move(function);
  return run({"-b", "any", "--samples", "12"}, exit_status).at(0);
}

void exec(nvbench::state& state) {
  state.exec([](nvbench::launch& launch) { bench::do_not_optimize(launch); });
}

TEST_CASE("a CPU-only benchmark reads its time, which does not become a metric") {
  double seconds = 0;
  const auto r = result_of([&](nvbench::state& state) {
    exec(state);
    seconds = std::as_const(state).get_summary("nv/cpu_only/time/cpu/mean").get_float64("value");
    CHECK(state.get_summary("CPU Time").get_float64("value") == seconds);
    const auto& all = state.get_summaries();
    CHECK(all.at(0).get_int64("value") == 12);
    CHECK(std::none_of(all.begin(), all.end(),
                       [](auto& s) { return s.get_tag().find("gpu") != std::string::npos; }));
  });
  CHECK(seconds * 1e9 == Approx(r.time_ns.value().estimate).epsilon(1e-3));
  CHECK(r.metrics.empty());
}

TEST_CASE("a time cannot be read before exec, nor a summary that does not exist") {
  const auto failure_of_reading = [](const char* tag) {
    const auto read = [=](nvbench::state& state) {
      (void)state.get_summary(tag).get_float64("value");
    };
    return result_of(read, 1).message.value_or("");
  };
  CHECK_THAT(failure_of_reading("nv/cpu_only/time/cpu/mean"),
             ContainsSubstring("exec has not run"));
  CHECK_THAT(failure_of_reading("Speed"), ContainsSubstring("no summary with the tag or name"));
}

TEST_CASE("a summary is found by its tag before any is by its name") {
  result_of([](nvbench::state& state) {
    state.add_summary("unnamed");
    state.add_buffer_size(1, "first", "second");
    state.add_buffer_size(2, "second", "third");
    state.add_element_count(3, "rows");
    CHECK(state.get_summary("second").get_int64("value") == 2);
    CHECK(state.get_summary("third").get_int64("value") == 2);
    CHECK(state.get_summary("nv/element_count/rows").get_int64("value") == 3);
    exec(state);
  });
}

TEST_CASE("an axis of another type gives the default") {
  result_of([](nvbench::state& state) {
    CHECK(state.get_int64_or_default("a", 7) == 4);
    CHECK(state.get_int64_or_default("z", 7) == 7);
    CHECK(state.get_float64_or_default("a", 0.5) == 0.5);
    CHECK(state.get_string_or_default("a", "none") == "none");
    exec(state);
  });
}

TEST_CASE("axes keep their order, and the stream is there once it has been asked for") {
  result_of([](nvbench::state& state) {
    CHECK(state.get_axis_values().get_names() == std::vector<std::string>{"z", "a"});
    CHECK(state.get_axis_values_as_string() == "z=text a=4");
    CHECK_FALSE(state.get_cuda_stream_optional());
    (void)state.get_cuda_stream();
    CHECK(state.get_cuda_stream_optional());
    exec(state);
  });
}

TEST_CASE("returning without exec skips the case") {
  const auto r = result_of([](nvbench::state&) {}, 1);
  CHECK(r.status == bench::status::skipped);
  CHECK(r.message == "the benchmark returned without calling exec");
}

}  // namespace
