#pragma once

#include "cuda/runtime/cuda.hpp"

#include <bench/detail/body.hpp>

namespace bench::detail {

using graph_exec = owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A capture in progress. However it ends, the stream is usable afterwards and no error is pending.
/// What CUDA refuses to capture is thrown as `unsupported`.
class stream_capture {
 public:
  explicit stream_capture(cudaStream_t stream, framework_link* framework = nullptr);
  stream_capture(const stream_capture&) = delete;
  stream_capture& operator=(const stream_capture&) = delete;
  ~stream_capture();

  /// Ends the capture, and throws if it had been refused something.
  void stop();
  /// Stops it too, and returns the captured graph, instantiated.
  graph_exec finish();
  /// Ask after `finish`.
  [[nodiscard]] std::size_t nodes() const { return nodes_; }

 private:
  cudaError_t end() noexcept;

  cudaStream_t stream_;
  framework_link* framework_;  ///< null unless it has begun this capture, and so owns the graph
  cudaGraph_t captured_ = nullptr;
  owned<cudaGraph_t, cudaGraphDestroy> owned_;
  bool active_ = true;
  std::size_t nodes_ = 0;
};

/// Takes a first launch's extra work out of it. On Hopper, every node of an uploaded graph then
/// runs up to 0.2 µs slower, so this is only for a graph that cannot be launched twice. Never
/// upload while tracing: with CUPTI 13.0, a graph with memsets can then fault the device.
void upload(const graph_exec& graph, cudaStream_t stream);
void launch(const graph_exec& graph, cudaStream_t stream);

}  // namespace bench::detail
