#pragma once

#include "common/tracing/operation.hpp"

#include <cupti.h>

#include <cstdint>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct nvtxEventAttributes_v2;

namespace bench::detail {

/// Follows the NVTX ranges that are open, in every domain.
class nvtx_ranges {
 public:
  void on_callback(CUpti_CallbackId id, const CUpti_NvtxData& data);
  /// Forgets the open ranges, which are the library's or surround all of a benchmark.
  void clear() { open_.clear(); }
  /// Those around the calling thread.
  [[nodiscard]] range_path current() const;

 private:
  struct range {
    std::string name;
    const void* domain;
    std::thread::id pushed_by;  ///< none for a start/end range, which is the whole process's
    std::uint64_t id;
  };

  [[nodiscard]] std::string name_of(const nvtxEventAttributes_v2* attributes) const;
  void push(const void* domain, std::string name);
  void pop(const void* domain);
  void start(const CUpti_NvtxData& data, std::string name);
  void end(std::uint64_t id);

  std::vector<range> open_;
  std::unordered_map<const void*, std::string> registered_;
};

}  // namespace bench::detail
