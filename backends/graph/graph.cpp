#include "builtin.hpp"
#include "common/capture.hpp"
#include "common/cuda_device.hpp"
#include "common/event_timer.hpp"
#include "common/tracing/breakdown.hpp"
#include "common/tracing/tracer.hpp"
#include "hot/hot_sampler.hpp"
#include "schedule/warnings.hpp"

#include <functional>

namespace bench::detail {
namespace {

/// Tracing the capture and replay of 3,000 nodes takes nearly 2 s.
constexpr std::size_t most_traced_nodes = 1000;

/// Captures the timed region, and hands over the graph as soon as the region ends: what a body does
/// after it may depend on the work having been queued.
class capturing_timer final : public timer {
 public:
  struct hooks {
    std::function<void(graph_exec)> on_graph;
    std::function<void()> before_capture = [] {};
    std::function<void()> at_end_of_capture = [] {};
  };

  capturing_timer(cudaStream_t stream, hooks h) : stream_{stream}, hooks_{std::move(h)} {}

  /// Returns the number of nodes captured.
  std::size_t run(workload& work, std::size_t calls) {
    try {
      work.run(*this, calls);
    } catch (...) {
      // A body that checks its CUDA calls throws when the capture refuses one.
      if (capture_) capture_->throw_if_broken();
      throw;
    }
    return nodes_;
  }

 private:
  void start() override {
    hooks_.before_capture();
    capture_.emplace(stream_);
  }
  void stop() override {
    hooks_.at_end_of_capture();
    graph_exec graph = capture_->finish();
    nodes_ = capture_->nodes();
    capture_.reset();
    hooks_.on_graph(std::move(graph));
  }

  cudaStream_t stream_;
  hooks hooks_;
  std::optional<stream_capture> capture_;
  std::size_t nodes_ = 0;
};

/// Captures a batch once, then: shut the gate, event, replay, event, open. An isolated body is
/// captured afresh for each sample, so that each replay follows the preparation made for it.
class graph_sampler final : public sampler {
 public:
  explicit graph_sampler(workload& work) : work_{work} {}

  nanoseconds sample(std::size_t calls) override {
    if (graph_ && calls == calls_ && !work_.isolated()) return replay(graph_);
    try {
      return capture_and_replay(calls);
    } catch (const unsupported&) {
      // A body may do something that cannot be captured just once, such as a late set-up.
      work_.synchronize();
      return capture_and_replay(calls);
    }
  }

  std::optional<timer_overhead> overhead(std::size_t calls) override {
    return gpu_.overheads().of_replayed_batch(calls);
  }

  /// Traces one more capture and replay. NVTX ranges fire during the capture only, so the tracer
  /// notes the range in which each node is made, and charges the node's replayed time to it.
  void annotate(result& finished) override {
    tracer* const tracing = gpu_.tracing().value.get();
    const bool affordable = nodes_per_call_ <= most_traced_nodes &&
                            nanoseconds{finished.time_ns->estimate} < work_.settings().timeout / 10;
    if (!tracing || !affordable) return;

    const tracing_scope scope{*tracing};
    tracing->begin_call();
    const auto begin_region = [&] {
      if (work_.isolated()) tracing->discard();
      tracing->begin_region();
    };
    // A graph's last node runs long. In a batch that is one node in many, so here it is a spare.
    const auto append_spare = [&] { (void)kernels::probe(work_.stream()); };
    const auto replay_traced = [&](const graph_exec& graph) {
      tracing->end_region();
      replay(graph);
      work_.synchronize();
      auto operations = tracing->collect().body;
      for (const operation& op : operations) {
        if (op.graph_node != 0) continue;
        throw unsupported{"only partly captured: " + describe(op) +
                          " ran at once, on a stream that was not forked from the body's"};
      }
      if (operations.empty()) return;
      operations.pop_back();
      finished.breakdown = break_down(operations, work_.settings().timeline);
    };
    capturing_timer{work_.stream(), {replay_traced, begin_region, append_spare}}.run(work_, 1);
  }

 private:
  nanoseconds capture_and_replay(std::size_t calls) {
    nanoseconds elapsed{};
    const auto keep_and_replay = [&](graph_exec graph) {
      graph_ = std::move(graph);
      calls_ = calls;
      upload(graph_, work_.stream());
      elapsed = replay(graph_);
    };
    nodes_per_call_ = capturing_timer{work_.stream(), {keep_and_replay}}.run(work_, calls) / calls;
    return elapsed;
  }

  nanoseconds replay(const graph_exec& graph) {
    event_timer events{gpu_.events(), work_.stream()};
    events.start();
    launch(graph, work_.stream());
    events.stop();
    return events.wait();
  }

  workload& work_;
  cuda_device& gpu_ = cuda_device::current();
  graph_exec graph_;
  std::size_t calls_ = 0;
  std::size_t nodes_per_call_ = 0;
};

/// A body that launches a graph is a replay already, so its own launches are timed.
class own_graph_sampler final : public hot_sampler {
 public:
  using hot_sampler::hot_sampler;
  void annotate(result& finished) override { finished.warnings.push_back(warnings::own_graph()); }
};

class graph final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "graph"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.batched = t.captured = t.breakdown = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    if (work.launches_graph()) return std::make_unique<own_graph_sampler>(work);
    return std::make_unique<graph_sampler>(work);
  }
};

}  // namespace

backend& graph_backend() {
  static graph only;
  return only;
}

}  // namespace bench::detail
