#include "harness.hpp"

#include <bench/stream_gate.hpp>

#include <chrono>
#include <thread>

using namespace std::chrono_literals;

TEST_CASE("the gate holds a stream until it is opened") {
  require_gpu();
  const side_stream stream;
  bench::stream_gate gate{stream.get()};
  std::this_thread::sleep_for(20ms);
  CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
  gate.open();
  CHECK(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  CHECK_FALSE(gate.expired());
}

TEST_CASE("a gate that is never opened times out, and says so") {
  require_gpu();
  const side_stream stream;
  const bench::stream_gate gate{stream.get()};
  CHECK(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  CHECK(gate.expired());
}

TEST_CASE("unwinding opens the gate") {
  require_gpu();
  const side_stream stream;
  try {
    const bench::stream_gate gate{stream.get()};
    throw std::runtime_error{"in the body"};
  } catch (const std::runtime_error&) {
    std::this_thread::sleep_for(100ms);  // far short of the time-out
  }
  CHECK(cudaStreamQuery(stream.get()) == cudaSuccess);
}
