// Calls that were recorded on an H100, from their raw records to the scheduler's verdict.

#include "schedule/script.hpp"
#include "trace_file.hpp"

#include <fstream>

using namespace script;

namespace {

call_record recorded(const std::string& name) {
  static const auto all = [] {
    std::ifstream file{TRACES};
    return trace_file::read(file);
  }();
  CAPTURE(name);
  REQUIRE(all.count(name) == 1);
  return all.at(name);
}

struct replay : rig {
  /// Measures a body whose every watched call leaves this record.
  result measure(const call_record& record) {
    on().on_observe = [&](observed_call& call, workload&) { call = classify(record); };
    return time(100us);
  }
};

}  // namespace

TEST_CASE_METHOD(replay, "healthy bodies are gated, and draw no warning") {
  const auto name = GENERATE(as<std::string>{}, "plain", "fork_join", "only_copy", "only_memset",
                             "own_graph", "plain/untraced");
  kind.every_stream = GENERATE(false, true);
  CAPTURE(name);
  const result r = measure(recorded(name));
  CHECK(r.gated);
  CHECK(r.warnings.empty());
  CHECK(classify(recorded(name)).only_graphs == (name == "own_graph"));
}

TEST_CASE_METHOD(replay, "a call's operations are counted only where it was traced") {
  CHECK(measure(recorded("fork_join")).operation_count == 2U);
  CHECK_FALSE(measure(recorded("plain/untraced")).operation_count);
}

TEST_CASE("an event that joins no other stream is a part of the timer's overhead") {
  call_record record = recorded("plain");
  const auto slow_after = [&](const char* name) {
    record.traced->calls.back().name = name;
    return classify(record).slow_hand_over;
  };
  CHECK(slow_after("cuEventRecord"));
  CHECK(slow_after("cudaStreamWaitEvent"));
  CHECK_FALSE(slow_after("cudaEventQuery"));
  CHECK_FALSE(slow_after("cudaLaunchKernel"));
  CHECK_FALSE(classify(recorded("fork_join")).slow_hand_over);
  record.traced->body.back().host_copy = true;
  CHECK_FALSE(slow_after("cuEventRecord"));
}

TEST_CASE_METHOD(replay, "a wait is found, and its call is named") {
  const auto [name, call] = GENERATE(table<std::string, std::string>({
      {"sync_stream", "cudaStreamSynchronize"},
      {"sync_device", "cudaDeviceSynchronize"},
      {"sync_poll", "cudaStreamQuery"},
      {"sync_free", "cudaFree"},
      {"sync_download", "cudaMemcpyAsync"},
      {"sync_upload", "cudaMemcpyAsync"},
      {"sync_thrust", "cudaStreamSynchronize"},
  }));
  const result r = measure(recorded(name));
  CHECK_FALSE(r.gated);
  REQUIRE(warns(r, "host-sync"));
  CHECK_THAT(r.warnings[0].message, ContainsSubstring(call));
  kind.captured = true;
  check_no_time(measure(recorded(name)), status::unsupported, call);
}

TEST_CASE_METHOD(replay, "a full queue is told from a wait") {
  CHECK(warns(measure(recorded("flood")), "queue-full"));
  kind.captured = true;
  CHECK(measure(recorded("flood")).gated);
}

TEST_CASE("no CUDA call is blamed when the gate times out elsewhere") {
  const auto name = GENERATE("slow_host", "sync_future", "sync_stream/untraced");
  const observed_call call = classify(recorded(name));
  CHECK(call.gate_expired);
  CHECK_FALSE(call.blocking_call);
  CHECK_FALSE(call.stray);
}

TEST_CASE_METHOD(replay, "stray work is found, and its kernel is named") {
  const auto [name, phrase] = GENERATE(table<std::string, std::string>({
      {"stray_unforked", "side_kernel(int) starts before the timer"},
      {"stray_unjoined", "side_kernel(int) ends after the timer"},
      {"stray_unjoined/untraced", "work ends after the timer"},
  }));
  const result r = measure(recorded(name));
  check_no_time(r, status::failed, phrase);
  CHECK(r.cause == failure_cause::stray_work);
}

TEST_CASE_METHOD(replay, "a host function is work that tracing does not see") {
  CHECK(measure(recorded("host_function")).warnings.empty());
  kind.every_stream = true;
  CHECK(warns(measure(recorded("host_function")), "hidden-work"));
}

TEST_CASE_METHOD(replay, "a call that queues nothing has no time, traced or not") {
  call_record traced = recorded("plain");
  traced.traced->body.clear();
  traced.traced->own.back().start = traced.traced->own.front().end + 3000;
  CHECK(measure(traced).cause == failure_cause::no_work);

  call_record untraced = recorded("plain/untraced");
  untraced.event_time = untraced.empty_time / 2;
  check_no_time(measure(untraced), status::failed, "no GPU work on its stream");
}

TEST_CASE("without the gate, only a slow call that lasts as long as the work is a wait") {
  call_record record = recorded("plain");
  record.gated = false;
  record.traced->body[0].end += 2'000'000'000;
  const auto blamed = [&](const char* name, seconds lasts) {
    record.traced->calls = {{name, {}, lasts}};
    return classify(record).blocking_call.has_value();
  };
  CHECK(blamed("cudaFree", 2s));
  CHECK_FALSE(blamed("cudaFree", 0.1s));
  CHECK_FALSE(blamed("cuModuleLoadData", 2s));
}
