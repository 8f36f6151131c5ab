#pragma once

#include "cuda/tracing/activity.hpp"
#include "cuda/tracing/attribution.hpp"
#include "cuda/tracing/call_log.hpp"
#include "cuda/tracing/nvtx_listener.hpp"

#include <atomic>
#include <mutex>

namespace bench::detail {

/// The library's use of CUPTI, which has room for one subscriber in a process. Between `borrow` and
/// `give_back` it can trace, and while it is stopped it costs other timings nothing.
///
/// A traced call goes: `begin_call`, `begin_region`, the body, `end_region`, synchronise,
/// `collect`. When CUPTI lets it down, it throws a `failure` with the cause `tracing`.
class tracer {
 public:
  static tracer& instance();

  void borrow();
  /// Has NVTX report to CUPTI. This works only before a module's first NVTX call.
  void receive_nvtx();
  void give_back() noexcept;

  /// Why those who can do without tracing should, if so.
  [[nodiscard]] const std::optional<std::string>& trouble() const {
    return unavailable_ ? unavailable_ : trouble_;
  }
  void note_trouble(std::string cause) { trouble_ = std::move(cause); }
  /// Forgets the trouble of earlier calls, and takes the activity buffers back from another user.
  void start_afresh() noexcept;

  /// Listens, whether tracing or not, for work that other threads queue in the current context.
  void listen_to_other_threads(bool on) noexcept;
  void allow_other_threads(bool on) noexcept { other_threads_allowed_ = on; }
  [[nodiscard]] bool heard_other_threads() const { return heard_other_threads_; }
  void forget_other_threads() { heard_other_threads_ = false; }

  /// Starts tracing, if it is stopped.
  void begin_call();
  /// Drops what has run so far, such as a reset. The device must be idle.
  void discard() noexcept;
  /// `log`, if there is one, hears of the CUDA calls in the region.
  void begin_region(call_log* log = nullptr);
  void end_region() noexcept;
  trace collect();
  void stop() noexcept;
  [[nodiscard]] bool started() const { return started_; }

  [[nodiscard]] const cupti_library& library() const { return cupti_.value(); }

 private:
  tracer() = default;

  static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data);
  void on_api(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& node);
  CUptiResult update_callbacks() noexcept;

  std::optional<cupti_library> cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::optional<activity_recorder> activity_;
  std::optional<std::string> unavailable_{"CUPTI was left to the profiler"};
  std::optional<std::string> trouble_;
  bool borrowed_ = false;
  bool set_nvtx_path_ = false;
  std::atomic<bool> started_ = false;
  bool listening_ = false;
  std::atomic<bool> other_threads_allowed_ = false;
  std::atomic<bool> heard_other_threads_ = false;

  std::recursive_mutex mutex_;  ///< callbacks come on whichever thread calls CUDA or NVTX
  std::thread::id measuring_thread_;
  CUcontext measured_context_ = nullptr;
  bool in_region_ = false;
  bool uncollected_ = false;
  call_log* log_ = nullptr;
  nvtx_listener nvtx_;
  open_ranges ranges_;
  attribution attribution_;
};

/// Leaves the tracer stopped, however the scope ends.
class tracing_scope {
 public:
  tracing_scope() = default;
  tracing_scope(const tracing_scope&) = delete;
  tracing_scope& operator=(const tracing_scope&) = delete;
  ~tracing_scope() { tracer::instance().stop(); }
};

}  // namespace bench::detail
