#pragma once

#include <cupti.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace bench::detail {

class gate;

/// What a body's CUDA calls give away.
struct call_findings {
  std::optional<std::string> blocking;  ///< the first call that waited for the GPU
  bool queue_full = false;              ///< ...because it could queue no more
  std::optional<std::pair<std::string, cudaError_t>> rejected_launch;
  /// Of the calls that neither launch nor load.
  std::pair<std::string, std::chrono::steady_clock::duration> longest{};
  std::set<CUfunction> kernels;  ///< launched, and still loaded
};

/// Whether the CUDA call of this name puts something in a stream.
bool queues_work(std::string_view call);

/// Watches the CUDA calls of one timed region.
///
/// A call that synchronises by name opens the gate at once. No list could name all the others that
/// wait (frees, pageable copies, a full queue), so one is blamed if the gate times out inside it.
class call_log {
 public:
  explicit call_log(gate& shut) : gate_{&shut} {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);
  [[nodiscard]] const call_findings& findings() const { return findings_; }

 private:
  using clock = std::chrono::steady_clock;

  void on_enter(std::string_view name);
  void on_exit(std::string_view name, int status);
  void note_kernel(CUpti_CallbackId id, const void* params);

  gate* gate_;
  call_findings findings_;
  clock::time_point began_ = clock::now();
  std::size_t queued_ = 0;
  std::size_t copies_ = 0;
  bool unloads_ = false;

  // The runtime calls the driver. Only the outer call is the user's.
  std::optional<std::uint32_t> outer_correlation_;
  CUpti_CallbackDomain outer_domain_{};
  clock::time_point entered_;
  bool expired_on_entry_ = false;
};

}  // namespace bench::detail
