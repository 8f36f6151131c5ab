#pragma once

#include "cuda/timing/gate.hpp"
#include "cuda/tracing/trace.hpp"

#include <cupti.h>

#include <map>
#include <set>

namespace bench::detail {

/// What the arguments of a region's CUDA calls say.
struct launch_facts {
  std::set<CUstream> streams;            ///< that work was queued on, unless one was destroyed
  std::set<CUfunction> runtime_kernels;  ///< launched through the runtime, and still loaded
  CUfunction first_kernel = nullptr;     ///< if it is still loaded
  bool first_may_overlap = false;        ///< it was launched with programmatic dependent launch
  /// By the correlation id of each launch, unless a module was unloaded.
  std::map<std::uint32_t, CUfunction> kernels;
};

/// Records the CUDA calls of one timed region. A call that synchronises opens the gate at once, so
/// that the body need not wait for the time-out.
class call_log {
 public:
  explicit call_log(gate& shut) : gate_{shut} {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);

  [[nodiscard]] const std::vector<api_call>& calls() const { return calls_; }
  [[nodiscard]] launch_facts facts() const;

 private:
  using clock = std::chrono::steady_clock;

  void note_arguments(CUpti_CallbackId id, const void* arguments);
  void note_kernel(CUfunction kernel, CUstream stream, bool may_overlap);

  gate& gate_;
  clock::time_point began_ = clock::now();
  std::vector<api_call> calls_;
  launch_facts facts_;
  bool unloads_ = false;
  bool destroys_streams_ = false;
  bool resets_ = false;
  /// The runtime calls the driver, and only the outer call is the user's.
  std::optional<std::pair<std::uint32_t, CUpti_CallbackDomain>> outer_;
};

/// Whether this callback of the driver's is for the launch of one kernel.
bool is_kernel_launch(CUpti_CallbackId id);

}  // namespace bench::detail
