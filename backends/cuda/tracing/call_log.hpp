#pragma once

#include "cuda/timing/gate.hpp"
#include "cuda/tracing/trace.hpp"

#include <cupti.h>

#include <set>

namespace bench::detail {

/// Records the CUDA calls of one timed region. A call that synchronises opens the gate at once, so
/// that the body need not wait for the time-out.
class call_log {
 public:
  explicit call_log(gate& shut) : gate_{shut} {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);

  [[nodiscard]] const std::vector<api_call>& calls() const { return calls_; }
  /// The kernels that were launched and are still loaded.
  [[nodiscard]] const std::set<CUfunction>& kernels() const { return kernels_; }

 private:
  using clock = std::chrono::steady_clock;

  void note_launch(CUpti_CallbackId id, const void* params);

  gate& gate_;
  clock::time_point began_ = clock::now();
  std::vector<api_call> calls_;
  std::set<CUfunction> kernels_;
  bool unloads_ = false;
  /// The runtime calls the driver, and only the outer call is the user's.
  std::optional<std::pair<std::uint32_t, CUpti_CallbackDomain>> outer_;
};

}  // namespace bench::detail
