#include "common/tracing/nvtx_ranges.hpp"

#include <nvtx3/nvToolsExt.h>
// In CUDA 12.4, this header leaves it to us to include the one above.
#include <generated_nvtx_meta.h>

#include <algorithm>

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

void nvtx_ranges::on_callback(CUpti_CallbackId id, const CUpti_NvtxData& data) {
  switch (id) {
    case CUPTI_CBID_NVTX_nvtxDomainRegisterStringA:
      registered_[returned<nvtxStringHandle_t>(data)] =
          text(params<nvtxDomainRegisterStringA_params>(data).string);
      return;

    case CUPTI_CBID_NVTX_nvtxRangePushA:
      return push(nullptr, text(params<nvtxRangePushA_params>(data).message));
    case CUPTI_CBID_NVTX_nvtxRangePushW:
      return push(nullptr, unnamed);
    case CUPTI_CBID_NVTX_nvtxRangePushEx:
      return push(nullptr, name_of(params<nvtxRangePushEx_params>(data).eventAttrib));
    case CUPTI_CBID_NVTX_nvtxDomainRangePushEx: {
      const auto& p = params<nvtxDomainRangePushEx_params>(data);
      return push(p.domain, name_of(p.core.eventAttrib));
    }
    case CUPTI_CBID_NVTX_nvtxRangePop:
      return pop(nullptr);
    case CUPTI_CBID_NVTX_nvtxDomainRangePop:
      return pop(params<nvtxDomainRangePop_params>(data).domain);

    case CUPTI_CBID_NVTX_nvtxRangeStartA:
      return start(data, text(params<nvtxRangeStartA_params>(data).message));
    case CUPTI_CBID_NVTX_nvtxRangeStartEx:
      return start(data, name_of(params<nvtxRangeStartEx_params>(data).eventAttrib));
    case CUPTI_CBID_NVTX_nvtxDomainRangeStartEx:
      return start(data, name_of(params<nvtxDomainRangeStartEx_params>(data).core.eventAttrib));
    case CUPTI_CBID_NVTX_nvtxRangeEnd:
      return end(params<nvtxRangeEnd_params>(data).id);
    case CUPTI_CBID_NVTX_nvtxDomainRangeEnd:
      return end(params<nvtxDomainRangeEnd_params>(data).core.id);
    default:
      return;
  }
}

range_path nvtx_ranges::current() const {
  range_path path;
  for (const range& r : open_) {
    if (r.pushed_by == std::thread::id{} || r.pushed_by == std::this_thread::get_id()) {
      path.push_back(r.name);
    }
  }
  return path;
}

std::string nvtx_ranges::name_of(const nvtxEventAttributes_t* attributes) const {
  if (!attributes) return unnamed;
  if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) return text(attributes->message.ascii);
  const auto known = registered_.find(attributes->message.registered);
  return known == registered_.end() ? unnamed : known->second;
}

void nvtx_ranges::push(const void* domain, std::string name) {
  open_.push_back({std::move(name), domain, std::this_thread::get_id(), 0});
}

void nvtx_ranges::pop(const void* domain) {
  const auto innermost = std::find_if(open_.rbegin(), open_.rend(), [&](const range& r) {
    return r.domain == domain && r.pushed_by == std::this_thread::get_id();
  });
  if (innermost != open_.rend()) open_.erase(std::next(innermost).base());
}

void nvtx_ranges::start(const CUpti_NvtxData& data, std::string name) {
  open_.push_back({std::move(name), nullptr, {}, returned<nvtxRangeId_t>(data)});
}

void nvtx_ranges::end(std::uint64_t id) {
  const auto started = std::find_if(open_.begin(), open_.end(), [&](const range& r) {
    return r.pushed_by == std::thread::id{} && r.id == id;
  });
  if (started != open_.end()) open_.erase(started);
}

}  // namespace bench::detail
