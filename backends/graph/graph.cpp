#include "cuda/runtime/capture.hpp"
#include "cuda/timing/device_timing.hpp"
#include "cuda/tracing/recording.hpp"
#include "cuda/tracing/trace.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"
#include "platform/untimed_calls.hpp"

#include <bench/event_sampler.hpp>

#include <functional>
#include <map>

namespace bench::backends {
namespace {

using namespace detail;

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

  capturing_timer(cudaStream_t captured, hooks h) : stream_{captured}, hooks_{std::move(h)} {}

  /// Returns the number of nodes captured.
  std::size_t run(workload& work, std::size_t calls) {
    framework_ = work.framework();
    try {
      stream_ == work.stream() ? work.run(*this, calls) : work.run_on(stream_, *this, calls);
    } catch (...) {
      // A body that checks its CUDA calls throws when the capture refuses one.
      if (capture_) capture_->stop();
      throw;
    }
    return nodes_;
  }

 private:
  void start() override {
    hooks_.before_capture();
    capture_.emplace(stream_, framework_);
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
  framework_link* framework_ = nullptr;
  std::optional<stream_capture> capture_;
  std::size_t nodes_ = 0;
};

/// Times replays of a captured batch between events.
///
/// A graph keeps the arguments that it was captured with, and a body may choose different ones in
/// each call. So the first samples are each captured afresh, until the graphs hold `longest_period`
/// calls between them, and later samples replay those in turn. An isolated body is captured for
/// every sample, so that each replay follows the preparation made for it.
///
/// Graphs are replayed on the workload's own stream, even if another had to be captured for it.
class graph_sampler final : public event_sampler {
 public:
  graph_sampler(workload& work, const backend_traits& traits)
      : event_sampler{work, traits}, work_{work} {}

  nanoseconds sample(std::size_t calls) override {
    if (batch& known = batches_[calls]; known.graphs.size() * calls >= thresholds::longest_period) {
      return replay(known.graphs[known.replays++ % known.graphs.size()]);
    }
    try {
      return capture_and_replay(calls);
    } catch (const unsupported&) {
      // A body may do something that cannot be captured just once, such as a late set-up.
      work_.synchronize();
      return capture_and_replay(calls);
    }
  }

  void annotate(result& finished) override {
    if (!finished.operation_count) finished.operation_count = nodes_per_call_;
    const nanoseconds call{finished.time_ns->estimate};
    const bool affordable = nodes_per_call_ <= most_traced_nodes &&
                            call < thresholds::budget_share * work_.settings().timeout;
    tracer& tracing = tracer::instance();
    if (affordable && tracing.traces_freely() && tracing.can_record_harmlessly()) {
      add_breakdown(finished);
    }
  }

 private:
  /// Traces one more capture and replay. NVTX ranges fire during the capture only, so the tracer
  /// notes the range in which each node is made, and charges the node's replayed time to it.
  void add_breakdown(result& finished) try {
    recording recorded;
    tracer& tracing = recorded.tracing();
    const auto begin_region = [&] {
      if (work_.isolated()) tracing.discard();
      tracing.begin_region();
    };
    // A graph's last node is traced as longer than it is, so a spare kernel takes that place.
    const auto append_spare = [&] { (void)kernels::spin(captured_); };
    const auto replay_traced = [&](const graph_exec& graph) {
      tracing.end_region();
      replay(graph);
      work_.synchronize();
      auto operations = tracing.collect();
      if (operations.empty()) return;
      operations.pop_back();
      finished.breakdown = break_down(operations, work_.settings().timeline);
    };
    capturing_timer{captured_, {replay_traced, begin_region, append_spare}}.run(work_, 1);
  } catch (const cupti_error&) {
    finished.breakdown.reset();  // The time stands without it.
  }

  nanoseconds capture_and_replay(std::size_t calls) {
    nanoseconds elapsed{};
    const auto keep_and_replay = [&](graph_exec graph) {
      warm_up(graph);
      elapsed = replay(graph);
      if (!work_.isolated()) batches_[calls].graphs.push_back(std::move(graph));
    };
    nodes_per_call_ = capturing_timer{captured_, {keep_and_replay}}.run(work_, calls) / calls;
    return elapsed;
  }

  /// A first launch does more than later ones, so it is not timed unless the call must run only
  /// once.
  void warm_up(const graph_exec& graph) {
    if (work_.isolated()) return upload(graph, work_.stream());
    for (std::size_t n = one_or_two(++warm_ups_); n != 0; --n) launch(graph, work_.stream());
  }

  nanoseconds replay(const graph_exec& graph) {
    return time([&] { launch(graph, work_.stream()); });
  }

  workload& work_;
  cudaStream_t captured_ = device_timing::current().capturable(work_.stream());
  struct batch {
    std::vector<graph_exec> graphs;
    std::size_t replays = 0;
  };
  std::map<std::size_t, batch> batches_;  ///< by their number of calls
  std::size_t nodes_per_call_ = 0;
  std::size_t warm_ups_ = 0;
};

/// A body that launches a graph is a replay already, so its own launches are timed.
class own_graph_sampler final : public event_sampler {
 public:
  using event_sampler::event_sampler;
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
    if (!work.launches_graph()) return std::make_unique<graph_sampler>(work, traits());
    backend_traits uncaptured = traits();
    uncaptured.captured = false;
    return std::make_unique<own_graph_sampler>(work, uncaptured);
  }
};

}  // namespace

std::unique_ptr<backend> make_graph() { return std::make_unique<graph>(); }

}  // namespace bench::backends
