#include "cuda/tracing/call_log.hpp"

#include "cuda/tracing/classify.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

std::string_view plain_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name.substr(0, name.find('_'));
}

bool may_overlap(const CUlaunchConfig& config) {
  return std::any_of(config.attrs, config.attrs + config.numAttrs, [](const CUlaunchAttribute& a) {
    return a.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
           a.value.programmaticStreamSerializationAllowed != 0;
  });
}

}  // namespace

void call_log::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const CUpti_CallbackData& call) {
  const std::string_view name = plain_name(call.functionName);
  // A reset frees the gate's memory.
  resets_ |= mentions(name, "DeviceReset") || mentions(name, "PrimaryCtxReset");
  if (resets_) return;
  const std::pair identity{call.correlationId, domain};
  if (call.callbackSite == CUPTI_API_ENTER) {
    unloads_ |= mentions(name, "Unload");
    destroys_streams_ |= mentions(name, "StreamDestroy");
    if (outer_) return;
    outer_ = identity;
    calls_.push_back({std::string{name}, clock::now() - began_, {}, gate_.expired()});
    if (mentions(name, "Synchronize")) gate_.open();
    return;
  }

  const bool is_launch = mentions(name, "Launch");
  const int status = is_launch ? *static_cast<const int*>(call.functionReturnValue) : 0;
  if (status == 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API) note_arguments(id, call.functionParams);
  if (outer_ != identity) return;
  outer_.reset();
  calls_.back().end = clock::now() - began_;
  calls_.back().gate_expired_after = gate_.expired();
  calls_.back().launch_error = status;
}

launch_facts call_log::facts() const {
  launch_facts lasting = facts_;
  if (destroys_streams_) lasting.streams.clear();
  if (unloads_) {
    lasting.runtime_kernels.clear();
    lasting.kernels.clear();
    lasting.first_kernel = nullptr;
  }
  return lasting;
}

void call_log::note_kernel(CUfunction kernel, CUstream stream, bool may_overlap) {
  facts_.streams.insert(stream);
  if (outer_) facts_.kernels[outer_->first] = kernel;
  if (outer_ && outer_->second == CUPTI_CB_DOMAIN_RUNTIME_API)
    facts_.runtime_kernels.insert(kernel);
  if (facts_.first_kernel) return;
  facts_.first_kernel = kernel;
  facts_.first_may_overlap = may_overlap;
}

/// A function with the suffix _ptsz has the same arguments as the plain one.
#define BENCH_ARGUMENTS_OF(function, ...)                              \
  case CUPTI_DRIVER_TRACE_CBID_##function:                             \
  case CUPTI_DRIVER_TRACE_CBID_##function##_ptsz: {                    \
    const auto& a = *static_cast<const function##_params*>(arguments); \
    return (void)(__VA_ARGS__);                                        \
  }

void call_log::note_arguments(CUpti_CallbackId id, const void* arguments) {
  switch (id) {
    BENCH_ARGUMENTS_OF(cuLaunchKernel, note_kernel(a.f, a.hStream, false))
    BENCH_ARGUMENTS_OF(cuLaunchCooperativeKernel, note_kernel(a.f, a.hStream, false))
    BENCH_ARGUMENTS_OF(cuLaunchKernelEx,
                       note_kernel(a.f, a.config->hStream, may_overlap(*a.config)))
    BENCH_ARGUMENTS_OF(cuGraphLaunch, facts_.streams.insert(a.hStream))
    BENCH_ARGUMENTS_OF(cuMemcpyAsync, facts_.streams.insert(a.hStream))
    BENCH_ARGUMENTS_OF(cuMemcpyHtoDAsync_v2, facts_.streams.insert(a.hStream))
    BENCH_ARGUMENTS_OF(cuMemcpyDtoHAsync_v2, facts_.streams.insert(a.hStream))
    BENCH_ARGUMENTS_OF(cuMemcpyDtoDAsync_v2, facts_.streams.insert(a.hStream))
    BENCH_ARGUMENTS_OF(cuMemsetD8Async, facts_.streams.insert(a.hStream))
    default:
      return;
  }
}

bool is_kernel_launch(CUpti_CallbackId id) {
  return id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ||
         id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx;
}

}  // namespace bench::detail
