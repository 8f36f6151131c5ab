#include "cuda/tracing/call_log.hpp"

#include "cuda/tracing/classify.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

std::string_view plain_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name.substr(0, name.find('_'));
}

}  // namespace

void call_log::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const CUpti_CallbackData& call) {
  const std::string_view name = plain_name(call.functionName);
  const std::pair identity{call.correlationId, domain};
  if (call.callbackSite == CUPTI_API_ENTER) {
    unloads_ |= mentions(name, "Unload");
    if (unloads_) kernels_.clear();
    if (outer_) return;
    outer_ = identity;
    calls_.push_back({std::string{name}, clock::now() - began_, {}, gate_.expired()});
    if (mentions(name, "Synchronize")) gate_.open();
    return;
  }

  const bool is_launch = mentions(name, "Launch");
  const int status = is_launch ? *static_cast<const int*>(call.functionReturnValue) : 0;
  if (is_launch && status == 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API && !unloads_) {
    note_launch(id, call.functionParams);
  }
  if (outer_ != identity) return;
  outer_.reset();
  calls_.back().end = clock::now() - began_;
  calls_.back().gate_expired_after = gate_.expired();
  calls_.back().launch_error = status;
}

void call_log::note_launch(CUpti_CallbackId id, const void* params) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) {
    kernels_.insert(static_cast<const cuLaunchKernel_params*>(params)->f);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx) {
    kernels_.insert(static_cast<const cuLaunchKernelEx_params*>(params)->f);
  }
}

}  // namespace bench::detail
