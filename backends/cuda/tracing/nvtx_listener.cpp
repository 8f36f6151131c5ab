#include "cuda/tracing/nvtx_listener.hpp"

#include <nvtx3/nvToolsExt.h>
// In CUDA 12.4, this header leaves it to us to include the one above.
#include <generated_nvtx_meta.h>

namespace bench::detail {
namespace {

constexpr const char* unnamed = "(unnamed)";

template <class Params>
const Params& params(const CUpti_NvtxData& data) {
  return *static_cast<const Params*>(data.functionParams);
}

template <class T>
T returned(const CUpti_NvtxData& data) {
  return *static_cast<const T*>(data.functionReturnValue);
}

std::string text(const char* message) { return message ? message : unnamed; }

}  // namespace

void nvtx_listener::on_callback(CUpti_CallbackId id, const CUpti_NvtxData& data,
                                open_ranges& ranges) {
  const auto start = [&](std::string name) {
    ranges.start(returned<nvtxRangeId_t>(data), std::move(name));
  };
  switch (id) {
    case CUPTI_CBID_NVTX_nvtxDomainRegisterStringA:
      registered_[returned<nvtxStringHandle_t>(data)] =
          text(params<nvtxDomainRegisterStringA_params>(data).string);
      return;

    case CUPTI_CBID_NVTX_nvtxRangePushA:
      return ranges.push(nullptr, text(params<nvtxRangePushA_params>(data).message));
    case CUPTI_CBID_NVTX_nvtxRangePushW:
      return ranges.push(nullptr, unnamed);
    case CUPTI_CBID_NVTX_nvtxRangePushEx:
      return ranges.push(nullptr, name_of(params<nvtxRangePushEx_params>(data).eventAttrib));
    case CUPTI_CBID_NVTX_nvtxDomainRangePushEx: {
      const auto& p = params<nvtxDomainRangePushEx_params>(data);
      return ranges.push(p.domain, name_of(p.core.eventAttrib));
    }
    case CUPTI_CBID_NVTX_nvtxRangePop:
      return ranges.pop(nullptr);
    case CUPTI_CBID_NVTX_nvtxDomainRangePop:
      return ranges.pop(params<nvtxDomainRangePop_params>(data).domain);

    case CUPTI_CBID_NVTX_nvtxRangeStartA:
      return start(text(params<nvtxRangeStartA_params>(data).message));
    case CUPTI_CBID_NVTX_nvtxRangeStartEx:
      return start(name_of(params<nvtxRangeStartEx_params>(data).eventAttrib));
    case CUPTI_CBID_NVTX_nvtxDomainRangeStartEx:
      return start(name_of(params<nvtxDomainRangeStartEx_params>(data).core.eventAttrib));
    case CUPTI_CBID_NVTX_nvtxRangeEnd:
      return ranges.end(params<nvtxRangeEnd_params>(data).id);
    case CUPTI_CBID_NVTX_nvtxDomainRangeEnd:
      return ranges.end(params<nvtxDomainRangeEnd_params>(data).core.id);
    default:
      return;
  }
}

std::string nvtx_listener::name_of(const nvtxEventAttributes_t* attributes) const {
  if (!attributes) return unnamed;
  if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) return text(attributes->message.ascii);
  const auto known = registered_.find(attributes->message.registered);
  return known == registered_.end() ? unnamed : known->second;
}

}  // namespace bench::detail
