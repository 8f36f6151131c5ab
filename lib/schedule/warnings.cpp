#include "schedule/warnings.hpp"

#include "model/format.hpp"

namespace bench::detail::warnings {
namespace {

constexpr std::string_view ungated = "it was timed without the gate, so host time is included";

}  // namespace

warning host_sync(const std::optional<std::string>& call) {
  const std::string cause = call ? "the body waits for the GPU in " + *call
                                 : "the body waits for the GPU, or overfills the launch queue";
  const bool frees = call && (*call == "cudaFree" || *call == "cuMemFree");
  return {"host-sync",
          format("{}; {}{}", cause, ungated,
                 frees ? ". Take temporaries from s.memory_resource(), or for Thrust use "
                         "bench::thrust_policy"
                       : "")};
}

warning queue_full(std::size_t operations) {
  return {"queue-full",
          format("the body's {} operations overfill the launch queue; {}", operations, ungated)};
}

warning slow_host() {
  return {"slow-host",
          format("the body takes longer on the host than the gate may stay shut; {}", ungated)};
}

warning gate_expired(bool gave_up) {
  constexpr std::string_view cause =
      "the gate timed out: on some calls the body waited for the GPU, or the host stalled";
  return {"gate-expired",
          format("{}; {}", cause, gave_up ? ungated : "those samples were dropped")};
}

warning stray_work(std::string_view what) { return {"stray-work", std::string{what}}; }

warning hidden_work() {
  return {"hidden-work",
          "the body also queues work that tracing does not record, such as a prefetch or a host "
          "function, and this time leaves it out; cold includes it"};
}

warning serialised(std::string_view tool) {
  return {"serialised",
          format("{} serialises launches, so nothing was gated; these times are unfit to compare",
                 tool)};
}

warning checks_lost(std::string_view cause, std::string_view checks) {
  return {"checks-lost", format("{}; lost: {}", cause, checks)};
}

warning throttled() {
  return {"throttled",
          "the GPU did not return to its rested clock in time, and these samples show it; "
          "let it cool, raise --timeout, or measure under load with --sustain"};
}

warning light_load() {
  return {"light-load",
          "the host cannot queue this body fast enough to keep the GPU busy, so the load had gaps, "
          "and the energy includes them"};
}

warning gpu_shared() {
  return {"gpu-shared", "another process is using this GPU, and its work may be in these times"};
}

warning old_architecture(int compiled_for, int device) {
  return {"old-architecture",
          format("the kernels were compiled for sm_{0} and run from PTX on this sm_{1} GPU; "
                 "build with -arch=sm_{1} (CMAKE_CUDA_ARCHITECTURES={1})",
                 compiled_for, device)};
}

warning device_debug() {
  return {"device-debug",
          "the benchmark was compiled with -G, which turns device optimisation off; use -lineinfo"};
}

warning imprecise() {
  return {"imprecise", "time ran out before sampling had met its goal; raise --timeout"};
}

warning unsteady() {
  return {"unsteady", "the time was still drifting when warm-up reached its cap; raise --timeout"};
}

warning timer_floor() {
  return {
      "timer-floor",
      "the time is less than half of the timer's own overhead, so trust the interval rather than "
      "the digits"};
}

warning optimised_away() {
  return {"optimised-away",
          "the body takes no time, so the compiler has probably removed it; pass its result to "
          "bench::do_not_optimize"};
}

warning above_peak() {
  return {"above-peak",
          "the bandwidth exceeds the device's peak: writes still in L2 when the call ends are not "
          "in the time, or s.bytes() counts more than the call moves"};
}

warning rotation_short() {
  return {"rotation-short",
          "too few copies were used to overflow L2, so hot and graph may find the data cached: it "
          "is very small, or a graph of all the copies would outlast --timeout"};
}

warning weak_check() {
  return {"weak-check",
          "the variants share a check but have no reset, so this one may have passed on the output "
          "of the one before; clear the output in s.reset()"};
}

warning own_graph() {
  return {"own-graph",
          "the body launches a graph of its own, which cannot be captured again; these are replays "
          "of that graph, the gap between launches included"};
}

warning no_counters(std::string_view cause) {
  return {"no-counters", format("counters are missing: {}", cause)};
}

}  // namespace bench::detail::warnings
