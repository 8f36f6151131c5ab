#pragma once

#include "common/maybe.hpp"
#include "common/tracing/activity.hpp"
#include "common/tracing/call_log.hpp"
#include "common/tracing/cupti_library.hpp"
#include "common/tracing/nvtx_ranges.hpp"

#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace bench::detail {

/// One call of a body. Operations are in order of their start.
struct trace {
  std::vector<operation> body;
  std::vector<operation> own;  ///< the library's: flush, gate, marker
  call_findings calls;
};

/// The process's one CUPTI subscriber. It costs other timings nothing while stopped.
///
/// A traced call goes: `begin_call`, `begin_region`, the body, `end_region`, synchronise,
/// `collect`. Operations are told apart by the id of the CUDA call that queued them, never by name
/// or time.
class tracer {
 public:
  static maybe<tracer> attach();
  tracer();
  tracer(const tracer&) = delete;
  tracer& operator=(const tracer&) = delete;

  /// Has NVTX report to CUPTI. This works only before a module's first NVTX call.
  void receive_nvtx();

  /// Starts tracing, if it is stopped.
  void begin_call();
  /// Drops what has run so far, such as a reset. The device must be idle.
  void discard() noexcept;
  /// Given the gate that is shut, also finds the calls that wait for the GPU.
  void begin_region(gate* shut = nullptr);
  void end_region();
  trace collect();
  void stop() noexcept;

  [[nodiscard]] const cupti_library& library() const { return cupti_; }

 private:
  struct subscription {
    subscription(const cupti_library& cupti, tracer* to);
    subscription(const subscription&) = delete;
    subscription& operator=(const subscription&) = delete;
    ~subscription();

    const cupti_library& library;
    CUpti_SubscriberHandle handle = nullptr;
  };

  static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data);
  void on_api(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& node);
  CUptiResult set_callbacks(bool on) noexcept;
  void forget_calls();

  cupti_library cupti_;
  std::recursive_mutex mutex_;  // callbacks come on whichever thread calls CUDA or NVTX
  bool started_ = false;
  bool in_region_ = false;
  bool uncollected_ = false;

  nvtx_ranges ranges_;
  std::optional<call_log> log_;
  std::unordered_set<std::uint32_t> own_calls_;
  std::unordered_map<std::uint32_t, range_path> ranges_of_call_;
  std::unordered_map<std::uint64_t, range_path> ranges_of_node_;

  subscription subscription_{cupti_, this};
  activity_recorder activity_{cupti_};
};

/// Leaves the tracer stopped, however the scope ends.
class tracing_scope {
 public:
  explicit tracing_scope(tracer& tracing) : tracing_{tracing} {}
  tracing_scope(const tracing_scope&) = delete;
  tracing_scope& operator=(const tracing_scope&) = delete;
  ~tracing_scope() { tracing_.stop(); }

 private:
  tracer& tracing_;
};

}  // namespace bench::detail
