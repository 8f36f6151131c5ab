#pragma once

#include "cuda/tracing/attribution.hpp"

#include <cupti.h>

struct nvtxEventAttributes_v2;

namespace bench::detail {

/// Decodes CUPTI's NVTX callbacks into the opening and closing of ranges.
class nvtx_listener {
 public:
  void on_callback(CUpti_CallbackId id, const CUpti_NvtxData& data, open_ranges& ranges);

 private:
  [[nodiscard]] std::string name_of(const nvtxEventAttributes_v2* attributes) const;

  std::unordered_map<const void*, std::string> registered_;
};

}  // namespace bench::detail
