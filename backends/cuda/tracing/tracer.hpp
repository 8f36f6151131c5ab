#pragma once

#include "cuda/tracing/activity.hpp"
#include "cuda/tracing/attachment.hpp"
#include "cuda/tracing/attribution.hpp"
#include "cuda/tracing/call_log.hpp"
#include "cuda/tracing/nvtx_listener.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

namespace bench::detail {

/// The library's use of CUPTI, in two degrees. A log of the CUDA calls says what a body does, and
/// leaves nothing behind. A recording adds the GPU's timestamps. A graph that is launched during
/// one faults once CUPTI is detached, so CUPTI then stays for as long as that graph does.
///
/// When CUPTI lets it down, it throws a `failure` with the cause `tracing`.
class tracer {
 public:
  static tracer& instance();

  /// Has every body traced until `give_back`. NVTX can report to CUPTI only if this comes before a
  /// module's first NVTX call.
  void trace_freely(bool nvtx_ranges);
  [[nodiscard]] bool traces_freely() const { return free_; }
  /// Attaches CUPTI unless it is attached. If that fails, `trouble` says why.
  bool attach();
  [[nodiscard]] bool attached() const { return attachment_.has_value(); }
  [[nodiscard]] const std::optional<std::string>& trouble() const { return trouble_; }
  /// Does nothing if that would harm a graph, another thread or another client.
  void detach() noexcept;
  void give_back() noexcept;

  /// Makes the calling thread and its context the ones that are measured.
  void begin_case();
  void listen_to_other_threads(bool on) noexcept;
  void allow_other_threads(bool on) noexcept { in_benchmark_ = on; }
  /// Events have shown another thread at work, whose calls the tracer may not hear.
  void note_other_thread() { other_thread_called_ = true; }
  [[nodiscard]] bool heard_other_threads() const { return heard_other_threads_; }

  /// Outside a recording, a log hears of calls only while this is on.
  void expect_calls(bool on) noexcept;
  /// Sends the body's calls to `log`, or stops doing so. Returns the log that had them until now.
  call_log* log_to(call_log* log) noexcept;

  /// Has `action` run whenever the body has queued something, on the thread that did, until an
  /// empty one takes its place. Without CUPTI it never runs.
  void after_each_launch(std::function<void()> action) noexcept;

  /// Whether a recording that nobody asked for would leave the process as it was.
  bool can_record_harmlessly();
  /// A recorded call goes: `begin_call`, `begin_region`, the body, `end_region`, synchronise,
  /// `collect`. Recording stays on until `stop`, because starting takes longer than a short call.
  void begin_call();
  /// Drops what has run so far, such as a reset. The device must be idle.
  void discard() noexcept;
  void begin_region();
  void end_region() noexcept;
  std::vector<operation> collect();
  void stop() noexcept;

  /// All of those steps, for a call outside any case, which may queue nothing. It must leave the
  /// device idle.
  std::vector<operation> record(const std::function<void()>& call);
  /// Puts a range around what any thread launches from now on, in the place of all that are open.
  void label(const std::string& text);

  [[nodiscard]] const cupti_library& library() const { return cupti_.value(); }

 private:
  tracer() = default;

  static void receive(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_api(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
  std::vector<operation> of_body(std::vector<operation> operations);
  void on_launch();
  void on_graph_call(const CUpti_CallbackData& call, bool by_program);
  void on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& node);
  void update_callbacks() noexcept;
  bool must_stay();
  void release() noexcept;

  std::optional<cupti_library> cupti_;
  std::optional<attachment> attachment_;
  std::optional<activity_recorder> activity_;
  std::optional<std::string> trouble_;
  bool free_ = false;
  bool nvtx_ranges_ = false;
  bool set_nvtx_path_ = false;
  bool listening_ = false;
  std::map<CUpti_CallbackDomain, bool> enabled_;
  std::atomic<bool> recording_ = false;
  std::atomic<bool> in_benchmark_ = false;
  std::atomic<bool> heard_other_threads_ = false;
  std::atomic<bool> other_thread_called_ = false;

  std::recursive_mutex mutex_;  ///< callbacks come on whichever thread calls CUDA or NVTX
  std::thread::id measuring_thread_;
  CUcontext measured_context_ = nullptr;
  std::set<std::thread::id> other_threads_;  ///< that have queued work outside the body's calls
  bool program_uses_graphs_ = false;
  std::set<CUgraphExec> recorded_graphs_;  ///< that have not been destroyed since
  bool in_region_ = false;
  bool expects_calls_ = false;
  bool uncollected_ = false;
  call_log* log_ = nullptr;
  std::function<void()> after_launch_;
  bool in_after_launch_ = false;
  nvtx_listener nvtx_;
  open_ranges ranges_;
  attribution attribution_;
};

}  // namespace bench::detail
