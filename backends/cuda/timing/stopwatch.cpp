#include "cuda/timing/stopwatch.hpp"

#include "cuda/runtime/shared_library.hpp"

namespace bench::detail {
namespace {

/// These are looked up by name, so that a library built with CUDA 12.4 has them on a newer driver.
struct context_events {
  using function = CUresult(CUcontext, CUevent);
  shared_library driver{"the CUDA driver", nullptr, {"libcuda.so.1"}};
  function* wait = driver.find<function>("cuCtxWaitEvent");
  function* record = driver.find<function>("cuCtxRecordEvent");
};

context_events& whole_context() {
  static context_events only;
  return only;
}

/// The driver's errors have the numbers of the runtime's.
void check_driver(CUresult status, std::string_view doing) {
  check(static_cast<cudaError_t>(status), doing);
}

nanoseconds between(const owned_event& first, const owned_event& second) {
  float ms = 0;
  check(cudaEventElapsedTime(&ms, first.get(), second.get()), "reading the events");
  return std::chrono::duration<double, std::milli>{ms};
}

}  // namespace

bool stopwatch::can_reach_all() { return whole_context().record != nullptr; }

void stopwatch::pretend_old_driver() { whole_context().record = nullptr; }

void stopwatch::start(cudaStream_t stream, bool hold_all) {
  stream_ = stream;
  check(cudaEventRecord(start_.get(), stream), "recording the start");
  if (!hold_all) return;
  check_driver(whole_context().wait(context_.handle(), start_.get()), "holding the other streams");
}

void stopwatch::stop(bool join_all) {
  context_.throw_if_reset();
  joining_.reset();
  const auto began = std::chrono::steady_clock::now();
  check(cudaEventRecord(own_end_.get(), stream_), "recording the end");
  if (!join_all) return;
  // The context's own event keeps poor time, so one on the stream follows it.
  check_driver(whole_context().record(context_.handle(), all_work_.get()), "joining all streams");
  check(cudaStreamWaitEvent(stream_, all_work_.get()), "joining all streams");
  check(cudaEventRecord(end_.get(), stream_), "recording the end");
  joining_ = std::chrono::steady_clock::now() - began;
}

stopwatch::reading stopwatch::read() {
  check(cudaStreamSynchronize(stream_), "running the body");
  if (!joining_) return {between(start_, own_end_)};
  return {between(start_, own_end_), between(own_end_, end_), *joining_};
}

}  // namespace bench::detail
