#include "common/tracing/call_log.hpp"

#include "common/gate.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The launch queue holds about a thousand small launches, and fewer large ones.
constexpr std::size_t could_fill_queue = 100;

bool has(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

/// Without decorations such as _v2 and _ptsz.
std::string_view plain_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name.substr(0, name.find('_'));
}

}  // namespace

bool queues_work(std::string_view call) {
  return has(call, "Launch") || has(call, "Memcpy") || has(call, "Memset") || has(call, "Async") ||
         has(call, "EventRecord") || has(call, "WaitEvent");
}

void call_log::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const CUpti_CallbackData& call) {
  const std::string_view name = plain_name(call.functionName);
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (has(name, "Unload")) {
      unloads_ = true;
      findings_.kernels.clear();
    }
    if (outer_correlation_) return;
    outer_correlation_ = call.correlationId;
    outer_domain_ = domain;
    return on_enter(name);
  }

  const bool is_launch = has(name, "Launch");
  // Launches return a CUresult or a cudaError_t, which number their errors alike.
  const int status = is_launch ? *static_cast<const int*>(call.functionReturnValue) : 0;
  if (is_launch && status == 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API && !unloads_) {
    note_kernel(id, call.functionParams);
  }
  if (outer_correlation_ == call.correlationId && outer_domain_ == domain) {
    outer_correlation_.reset();
    on_exit(name, status);
  }
}

void call_log::on_enter(std::string_view name) {
  entered_ = clock::now();
  expired_on_entry_ = gate_->expired();
  if (has(name, "Synchronize")) {
    if (!findings_.blocking) findings_.blocking = name;
    gate_->open();
  }
}

void call_log::on_exit(std::string_view name, int status) {
  if (status != 0 && !findings_.rejected_launch) {
    findings_.rejected_launch = {std::string{name}, static_cast<cudaError_t>(status)};
  }
  const auto now = clock::now();
  if (now - entered_ > findings_.longest.second && !has(name, "Launch") && !has(name, "Load")) {
    findings_.longest = {std::string{name}, now - entered_};
  }
  if (!findings_.blocking && gate_->expired()) {
    // A body that is merely slow may be inside some brief call at that moment.
    const bool waited = !expired_on_entry_ && 4 * (now - entered_) > now - began_;
    if (waited || has(name, "Query")) {
      findings_.blocking = name;
      // A copy that waits is a pageable one, unless the queue is full of copies.
      findings_.queue_full =
          queues_work(name) && (has(name, "Memcpy") ? copies_ : queued_) >= could_fill_queue;
    }
  }
  if (queues_work(name)) ++queued_;
  if (has(name, "Memcpy")) ++copies_;
}

void call_log::note_kernel(CUpti_CallbackId id, const void* params) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) {
    findings_.kernels.insert(static_cast<const cuLaunchKernel_params*>(params)->f);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx) {
    findings_.kernels.insert(static_cast<const cuLaunchKernelEx_params*>(params)->f);
  }
}

}  // namespace bench::detail
