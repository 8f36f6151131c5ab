#include "cuda/tracing/tracer.hpp"

#include "cuda/runtime/tools.hpp"
#include "cuda/tracing/classify.hpp"

#include <cstdlib>
#include <utility>

namespace bench::detail {
namespace {

constexpr const char* nvtx_path_variable = "NVTX_INJECTION64_PATH";
/// The first release of CUPTI 13.0, which can deadlock when kernel tracing is disabled.
constexpr std::uint32_t deadlocking_version = 130000;

bool runs_on_gpu(std::string_view function) {
  return mentions(function, "Launch") || mentions(function, "Memcpy") ||
         mentions(function, "Memset");
}

}  // namespace

tracer& tracer::instance() {
  static auto* const only = new tracer;  // CUPTI's threads may call it while the process exits.
  return *only;
}

void tracer::borrow() {
  if (std::exchange(borrowed_, true)) return;
  try {
    // Some tools let a second subscriber in, and then neither works.
    if (const auto tool = find_attached_tool())
      throw cupti_error{"CUPTI is taken by " + tool->name};
    if (!cupti_) cupti_.emplace();
    BENCH_CUPTI(*cupti_, cuptiSubscribe, &subscriber_, dispatch, this);
    activity_.emplace(*cupti_);
    unavailable_.reset();
    trouble_.reset();
  } catch (const error& e) {
    unavailable_ = e.what();
  }
}

void tracer::receive_nvtx() {
  if (unavailable_) return;
  if (!std::getenv(nvtx_path_variable)) {
    set_nvtx_path_ = setenv(nvtx_path_variable, cupti_->path().c_str(), 0) == 0;
  }
  // This stays on while tracing is stopped, because CUB registers a range's name only once, perhaps
  // in a benchmark's set-up.
  BENCH_TRY_CUPTI(*cupti_, cuptiEnableDomain, 1, subscriber_, CUPTI_CB_DOMAIN_NVTX);
}

void tracer::give_back() noexcept {
  if (!std::exchange(borrowed_, false)) return;
  stop();
  listening_ = false;
  if (activity_) discard();
  activity_.reset();
  if (subscriber_) BENCH_TRY_CUPTI(*cupti_, cuptiUnsubscribe, std::exchange(subscriber_, nullptr));
  if (std::exchange(set_nvtx_path_, false)) unsetenv(nvtx_path_variable);
  unavailable_ = "CUPTI was left to the profiler";
}

void tracer::start_afresh() noexcept {
  if (unavailable_) return;
  trouble_.reset();
  CUcontext context = nullptr;
  BENCH_DRIVER(cuCtxGetCurrent)(&context);
  {
    const std::lock_guard lock{mutex_};
    measuring_thread_ = std::this_thread::get_id();
    measured_context_ = context;
  }
  activity_->claim_buffers();
  std::uint32_t version = 0;
  BENCH_TRY_CUPTI(*cupti_, cuptiGetVersion, &version);
  if (version == deadlocking_version) trouble_ = "CUPTI 13.0 can deadlock before its Update 1";
}

void tracer::listen_to_other_threads(bool on) noexcept {
  if (unavailable_ || std::exchange(listening_, on) == on) return;
  update_callbacks();
}

CUptiResult tracer::update_callbacks() noexcept {
  for (const auto domain :
       {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_RESOURCE}) {
    const bool on = started_ || (listening_ && domain == CUPTI_CB_DOMAIN_DRIVER_API);
    const auto status = BENCH_TRY_CUPTI(*cupti_, cuptiEnableDomain, on, subscriber_, domain);
    if (status != CUPTI_SUCCESS) return status;
  }
  return CUPTI_SUCCESS;
}

void tracer::begin_call() {
  if (unavailable_) throw cupti_error{*unavailable_};
  if (!started_.exchange(true)) {
    activity_->enable();
    cupti_->check(update_callbacks(), "cuptiEnableDomain");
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

void tracer::begin_region(call_log* log) {
  const std::lock_guard lock{mutex_};
  in_region_ = true;
  log_ = log;
}

void tracer::end_region() noexcept {
  const std::lock_guard lock{mutex_};
  in_region_ = false;
  log_ = nullptr;
}

trace tracer::collect() {
  auto operations = activity_->take();
  if (operations.empty()) {
    throw cupti_error{"CUPTI gave no records, so another profiler has probably taken its buffers"};
  }
  const std::lock_guard lock{mutex_};
  uncollected_ = false;
  return std::exchange(attribution_, {}).sort_out(std::move(operations));
}

void tracer::stop() noexcept {
  end_region();
  if (!started_.exchange(false)) return;
  update_callbacks();
  activity_->disable();
}

void tracer::dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data) {
  tracer& t = *static_cast<tracer*>(self);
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
  const bool foreign = std::this_thread::get_id() != measuring_thread_;
  // What another thread does on another GPU has nothing to do with the body.
  const bool unrelated = foreign && call.context != nullptr && call.context != measured_context_;
  if (log_ && !unrelated) log_->on_callback(domain, id, call);
  if (call.callbackSite != CUPTI_API_ENTER) return;
  if (foreign && !unrelated && !other_threads_allowed_ && runs_on_gpu(call.functionName)) {
    heard_other_threads_ = true;
  }
  if (!started_) return;

  uncollected_ |= in_region_ || mentions(call.functionName, "GraphLaunch");
  if (!in_region_ || unrelated) {
    return foreign ? attribution_.note_foreign_call(call.correlationId)
                   : attribution_.note_own_call(call.correlationId);
  }
  attribution_.note_body_call(call.correlationId, ranges_.current());
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && is_kernel_launch(id) && call.symbolName) {
    attribution_.note_name(call.correlationId, call.symbolName);
  }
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
