#include "cuda/tracing/tracer.hpp"

#include "cuda/runtime/tools.hpp"

#include <cstdlib>
#include <memory>
#include <utility>

namespace bench::detail {

tracer& tracer::instance() {
  static auto* const only = new tracer;  // CUPTI's threads may call it while the process exits.
  return *only;
}

void tracer::trace_freely(bool nvtx_ranges) {
  free_ = true;
  nvtx_ranges_ |= nvtx_ranges;
  if (!attach()) return;
  // The size of its device buffers counts only if it is set before there is a context.
  if (!activity_) activity_.emplace(*cupti_);
  if (!nvtx_ranges_) return;
  if (!std::getenv(nvtx_path_variable)) {
    set_nvtx_path_ = setenv(nvtx_path_variable, cupti_->path().c_str(), 0) == 0;
  }
  update_callbacks();
}

bool tracer::attach() try {
  if (attachment_) return true;
  // Some tools let a second subscriber in, and then neither works.
  if (const auto tool = find_attached_tool()) throw cupti_error{"CUPTI is taken by " + tool->name};
  if (!cupti_) cupti_.emplace();
  measuring_thread_ = std::this_thread::get_id();
  attachment_.emplace(*cupti_, receive);
  trouble_.reset();
  enabled_.clear();
  update_callbacks();
  return true;
} catch (const error& e) {
  trouble_ = e.what();
  return false;
}

bool tracer::must_stay() {
  const std::lock_guard lock{mutex_};
  return other_thread_called_ || !recorded_graphs_.empty();
}

void tracer::detach() noexcept {
  if (attachment_ && !recording_ && !must_stay() && attachment_->can_detach()) release();
}

void tracer::release() noexcept {
  if (activity_) discard();
  activity_.reset();
  attachment_.reset();
}

void tracer::give_back() noexcept {
  stop();
  if (attachment_ && must_stay()) attachment_->keep();
  release();
  recorded_graphs_.clear();
  if (std::exchange(set_nvtx_path_, false)) unsetenv(nvtx_path_variable);
  other_thread_called_ = free_ = nvtx_ranges_ = listening_ = false;
}

void tracer::begin_case() {
  if (free_) attach();
  CUcontext context = nullptr;
  BENCH_DRIVER(cuCtxGetCurrent)(&context);
  const std::lock_guard lock{mutex_};
  measuring_thread_ = std::this_thread::get_id();
  measured_context_ = context;
  other_threads_.clear();
  heard_other_threads_ = program_uses_graphs_ = false;
}

void tracer::listen_to_other_threads(bool on) noexcept {
  listening_ = on;
  update_callbacks();
}

void tracer::expect_calls(bool on) noexcept {
  expects_calls_ = on;
  // Another probe may follow. While it listens no host time is measured, so there is no hurry.
  if (on || !listening_) update_callbacks();
}

call_log* tracer::log_to(call_log* log) noexcept {
  const std::lock_guard lock{mutex_};
  return std::exchange(log_, log);
}

void tracer::after_each_launch(std::function<void()> action) noexcept {
  if (action) attach();
  {
    const std::lock_guard lock{mutex_};
    after_launch_ = std::move(action);
  }
  update_callbacks();
}

void tracer::update_callbacks() noexcept {
  if (!attachment_) return;
  auto* const subscriber = attachment_->subscriber();
  const auto enable = [&](CUpti_CallbackDomain domain, bool on) {
    // Switching a domain visits each of its hundreds of callbacks.
    if (std::exchange(enabled_[domain], on) == on) return;
    BENCH_TRY_CUPTI(*cupti_, cuptiEnableDomain, on, subscriber, domain);
  };
  enable(CUPTI_CB_DOMAIN_DRIVER_API, recording_ || expects_calls_ || listening_ || after_launch_);
  enable(CUPTI_CB_DOMAIN_RUNTIME_API, recording_ || expects_calls_);
  enable(CUPTI_CB_DOMAIN_RESOURCE, recording_);
  // These two stay on. CUB registers a range's name only once, perhaps in a benchmark's set-up, and
  // a recorded graph may be destroyed at any time.
  enable(CUPTI_CB_DOMAIN_NVTX, nvtx_ranges_);
  BENCH_TRY_CUPTI(*cupti_, cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                  CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy);
}

bool tracer::can_record_harmlessly() {
  return (free_ || !program_uses_graphs_) && attach() && !attachment_->may_deadlock();
}

void tracer::begin_call() {
  if (!attach()) throw cupti_error{*trouble_};
  if (!recording_) {
    if (attachment_->is_recording()) throw cupti_error{"another profiler is recording with CUPTI"};
    if (!activity_) activity_.emplace(*cupti_);
    const double clock_rate = attachment_->clock_rate();
    recording_ = true;
    update_callbacks();
    activity_->enable(clock_rate);
  }
  // Records may be left from a call that threw, or from a graph that was launched between two
  // samples. Other work between samples is told apart by its calls.
  if (uncollected_) discard();
  const std::lock_guard lock{mutex_};
  in_region_ = false;
  ranges_.clear();  // Those that are open now are the library's, or surround the whole benchmark.
}

void tracer::discard() noexcept {
  activity_->discard();
  const std::lock_guard lock{mutex_};
  uncollected_ = false;
  attribution_ = {};
}

void tracer::begin_region() {
  const std::lock_guard lock{mutex_};
  in_region_ = true;
}

void tracer::end_region() noexcept {
  const std::lock_guard lock{mutex_};
  in_region_ = false;
}

std::vector<operation> tracer::collect() {
  auto operations = activity_->take();
  if (operations.empty()) {
    throw cupti_error{"CUPTI gave no records, so another profiler has probably taken its buffers"};
  }
  return of_body(std::move(operations));
}

std::vector<operation> tracer::of_body(std::vector<operation> operations) {
  const std::lock_guard lock{mutex_};
  uncollected_ = false;
  return std::exchange(attribution_, {}).of_body(std::move(operations));
}

void tracer::stop() noexcept {
  end_region();
  if (!recording_) return;
  activity_->disable();
  recording_ = false;
  update_callbacks();
}

std::vector<operation> tracer::record(const std::function<void()>& call) {
  begin_case();
  begin_call();
  const bool allowed = in_benchmark_.exchange(true);
  const auto end = [&](tracer* /*self*/) {
    stop();
    in_benchmark_ = allowed;
  };
  const std::unique_ptr<tracer, decltype(end)> region{this, end};
  begin_region();
  call();
  end_region();
  return of_body(activity_->take());
}

void tracer::label(const std::string& text) {
  const std::lock_guard lock{mutex_};
  ranges_.clear();
  if (!text.empty()) ranges_.start(0, label_mark + text);
}

void tracer::receive(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  tracer& t = instance();
  const std::lock_guard lock{t.mutex_};
  if (domain == CUPTI_CB_DOMAIN_NVTX) {
    t.nvtx_.on_callback(id, *static_cast<const CUpti_NvtxData*>(data), t.ranges_);
  } else if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
    t.on_api(domain, id, *static_cast<const CUpti_CallbackData*>(data));
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ||
             id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    const void* node = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
    t.on_graph_node(id, *static_cast<const CUpti_GraphData*>(node));
  }
}

void tracer::on_api(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const CUpti_CallbackData& call) {
  const std::thread::id thread = std::this_thread::get_id();
  const bool ours = thread == measuring_thread_;
  const bool same_gpu = call.context == nullptr || call.context == measured_context_;
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  if (!ours) other_thread_called_ = true;
  if (entering && !ours && same_gpu && !in_benchmark_ && is_operation(call.functionName)) {
    heard_other_threads_ = true;
    other_threads_.insert(thread);
  }
  // A thread that has work of its own is no helper of the body's.
  const bool unrelated = !ours && (!same_gpu || other_threads_.count(thread) != 0);
  if (log_ && !unrelated) log_->on_callback(domain, id, call, same_gpu);
  if (!entering) {
    const bool awaited = after_launch_ && !unrelated && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    if (awaited && queues_work(call.functionName)) on_launch();
    return;
  }
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_graph_call(call, in_benchmark_ || !ours);
  if (!recording_) return;

  uncollected_ |= in_region_ || mentions(call.functionName, "GraphLaunch");
  if (!in_region_ || unrelated) return attribution_.note_other_call(call.correlationId);
  attribution_.note_body_call(call.correlationId, ranges_.current());
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && is_kernel_launch(id) && call.symbolName) {
    attribution_.note_name(call.correlationId, call.symbolName);
  }
}

void tracer::on_launch() {
  // The action launches too.
  if (std::exchange(in_after_launch_, true)) return;
  after_launch_();
  in_after_launch_ = false;
}

void tracer::on_graph_call(const CUpti_CallbackData& call, bool by_program) {
  // Each of these takes the graph as its first argument.
  const auto graph = [&] { return *static_cast<const CUgraphExec*>(call.functionParams); };
  if (mentions(call.functionName, "GraphExecDestroy")) recorded_graphs_.erase(graph());
  if (!mentions(call.functionName, "GraphLaunch") && !mentions(call.functionName, "GraphUpload")) {
    return;
  }
  program_uses_graphs_ |= by_program;
  if (recording_) recorded_graphs_.insert(graph());
}

void tracer::on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& node) {
  const auto id_of = [&](CUgraphNode handle) {
    std::uint64_t node_id = 0;
    BENCH_TRY_CUPTI(*cupti_, cuptiGetGraphNodeId, handle, &node_id);
    return node_id;
  };
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    attribution_.note_node(id_of(node.node), ranges_.current());
  } else {
    attribution_.note_clone(id_of(node.node), id_of(node.originalNode));
  }
}

}  // namespace bench::detail
