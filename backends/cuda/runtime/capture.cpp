#include "cuda/runtime/capture.hpp"

#include "cuda/runtime/queries.hpp"

#include <bench/error.hpp>

namespace bench::detail {
namespace {

/// The body has run well uncaptured, so any error but a fault is the capture's.
void throw_if_refused(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  check(cudaDeviceSynchronize(), "capturing the body");
  throw unsupported{"cannot be captured: " + describe(status)};
}

}  // namespace

stream_capture::stream_capture(cudaStream_t stream, framework_link* framework)
    : stream_{stream},
      framework_{framework && framework->begin_capture(stream) ? framework : nullptr} {
  if (framework_) return;
  // A framework's pool may have to grow for a stream that it has not seen, which only this mode
  // allows.
  throw_if_refused(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
}

stream_capture::~stream_capture() {
  if (active_) end();
}

cudaError_t stream_capture::end() noexcept {
  active_ = false;
  // The body's own error says why; the end of the capture only says that there was one.
  const cudaError_t in_body = cudaGetLastError();
  cudaError_t at_end = cudaSuccess;
  if (framework_) {
    captured_ = static_cast<cudaGraph_t>(framework_->end_capture());
    if (!captured_) at_end = cudaErrorStreamCaptureInvalidated;
  } else {
    at_end = cudaStreamEndCapture(stream_, &captured_);
    owned_.reset(captured_);
  }
  cudaGetLastError();
  return in_body != cudaSuccess ? in_body : at_end;
}

void stream_capture::stop() {
  if (active_) throw_if_refused(end());
}

graph_exec stream_capture::finish() {
  stop();
  check(cudaGraphGetNodes(captured_, nullptr, &nodes_), "reading the captured graph");
  if (nodes_ == 0) throw unsupported{"cannot be captured: the body queues nothing on its stream"};

  if (launches_from_device(captured_)) {
    throw unsupported{
        "cannot be replayed: a kernel launches kernels from the device, and the end of a graph "
        "does not wait for those"};
  }

  // Without the flag, memory that the body allocates and keeps would forbid a second launch.
  cudaGraphExec_t instance = nullptr;
  throw_if_refused(cudaGraphInstantiateWithFlags(&instance, captured_,
                                                 cudaGraphInstantiateFlagAutoFreeOnLaunch));
  return graph_exec{instance};
}

void upload(const graph_exec& graph, cudaStream_t stream) {
  check(cudaGraphUpload(graph.get(), stream), "uploading the graph");
  check(cudaStreamSynchronize(stream), "uploading the graph");
}

void launch(const graph_exec& graph, cudaStream_t stream) {
  check(cudaGraphLaunch(graph.get(), stream), "replaying the graph");
}

}  // namespace bench::detail
