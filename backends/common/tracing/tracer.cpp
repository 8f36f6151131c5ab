#include "common/tracing/tracer.hpp"

#include "common/tools.hpp"

#include <algorithm>
#include <cstdlib>

namespace bench::detail {

maybe<tracer> tracer::attach() {
  // Some tools let a second subscriber in, and then neither works.
  if (const auto tool = find_attached_tool()) return {nullptr, "CUPTI is taken by " + tool->name};
  return maybe<tracer>::make();
}

tracer::subscription::subscription(const cupti_library& cupti, tracer* to) : library{cupti} {
  BENCH_CUPTI(library, cuptiSubscribe, &handle, dispatch, to);
}

tracer::subscription::~subscription() { BENCH_TRY_CUPTI(library, cuptiUnsubscribe, handle); }

tracer::tracer() {
  // Find out now whether tracing is allowed, so that the other backends can do without.
  begin_call();
  stop();
}

void tracer::receive_nvtx() {
  setenv("NVTX_INJECTION64_PATH", cupti_.path().c_str(), 0);
  // For good: CUB registers a range's name once, perhaps in some benchmark's set-up.
  BENCH_TRY_CUPTI(cupti_, cuptiEnableDomain, 1, subscription_.handle, CUPTI_CB_DOMAIN_NVTX);
}

CUptiResult tracer::set_callbacks(bool on) noexcept {
  for (const auto domain :
       {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_RESOURCE}) {
    const auto status =
        BENCH_TRY_CUPTI(cupti_, cuptiEnableDomain, on, subscription_.handle, domain);
    if (status != CUPTI_SUCCESS) return status;
  }
  return CUPTI_SUCCESS;
}

void tracer::begin_call() {
  if (!started_) {
    activity_.enable();
    cupti_.check(set_callbacks(true), "cuptiEnableDomain");
    started_ = true;
  }
  // Left by a call that threw, or by untimed calls between two samples.
  if (uncollected_) discard();
  const std::lock_guard lock{mutex_};
  in_region_ = false;
  ranges_.clear();
}

void tracer::discard() noexcept {
  activity_.discard();
  forget_calls();
}

void tracer::forget_calls() {
  const std::lock_guard lock{mutex_};
  uncollected_ = false;
  log_.reset();
  own_calls_.clear();
  ranges_of_call_.clear();
  ranges_of_node_.clear();
}

void tracer::begin_region(gate* shut) {
  const std::lock_guard lock{mutex_};
  in_region_ = true;
  if (shut) log_.emplace(*shut);
}

void tracer::end_region() {
  const std::lock_guard lock{mutex_};
  in_region_ = false;
}

trace tracer::collect() {
  auto operations = activity_.take();
  std::sort(operations.begin(), operations.end(),
            [](const operation& a, const operation& b) { return a.start < b.start; });

  const std::lock_guard lock{mutex_};
  trace seen;
  for (operation& op : operations) {
    if (const auto node = ranges_of_node_.find(op.graph_node); node != ranges_of_node_.end()) {
      op.ranges = node->second;
    } else if (const auto call = ranges_of_call_.find(op.correlation);
               call != ranges_of_call_.end()) {
      op.ranges = call->second;
    }
    // A graph's correlation id can be wrong after tracing has been restarted; we trace none of
    // ours.
    const bool own = op.graph_node == 0 && own_calls_.count(op.correlation) != 0;
    (own ? seen.own : seen.body).push_back(std::move(op));
  }
  if (log_) seen.calls = log_->findings();
  forget_calls();
  return seen;
}

void tracer::stop() noexcept {
  if (!std::exchange(started_, false)) return;
  set_callbacks(false);
  activity_.disable();
}

void tracer::dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data) {
  tracer& t = *static_cast<tracer*>(self);
  const std::lock_guard lock{t.mutex_};
  if (domain == CUPTI_CB_DOMAIN_NVTX) {
    t.ranges_.on_callback(id, *static_cast<const CUpti_NvtxData*>(data));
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
  if (in_region_ && log_) log_->on_callback(domain, id, call);
  if (call.callbackSite != CUPTI_API_ENTER) return;

  uncollected_ |= queues_work(call.functionName);
  if (!in_region_) {
    own_calls_.insert(call.correlationId);
  } else if (range_path path = ranges_.current(); !path.empty()) {
    ranges_of_call_.try_emplace(call.correlationId, std::move(path));
  }
}

/// A captured node takes the ranges open at that moment. Instantiation clones it under a new id,
/// which is the one in the replay's records.
void tracer::on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& node) {
  const auto id_of = [&](CUgraphNode handle) {
    std::uint64_t node_id = 0;
    BENCH_TRY_CUPTI(cupti_, cuptiGetGraphNodeId, handle, &node_id);
    return node_id;
  };
  const std::uint64_t made = id_of(node.node);
  if (made == 0) return;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    ranges_of_node_[made] = ranges_.current();
  } else if (const auto from = ranges_of_node_.find(id_of(node.originalNode));
             from != ranges_of_node_.end()) {
    ranges_of_node_[made] = range_path{from->second};
  }
}

}  // namespace bench::detail
