#pragma once

#include <bench/result.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// Every warning that the library gives. The codes are stable, and docs/troubleshooting.md has a
/// row for each. Messages leave out figures that vary, so that a table can print each of them once.
namespace bench::detail::warnings {

warning host_sync(const std::optional<std::string>& call);
warning queue_full(std::size_t operations);
warning slow_host();
warning gate_expired(bool gave_up);
warning stray_work(std::string_view what);
warning hidden_work();
warning serialised(std::string_view tool);
warning checks_lost(std::string_view cause, std::string_view checks);

warning throttled();
warning light_load();
warning gpu_shared();
warning old_architecture(int compiled_for, int device);
warning device_debug();

warning imprecise();
warning unsteady();
warning timer_floor();
warning optimised_away();
warning above_peak();
warning rotation_short();
warning weak_check();
warning own_graph();
warning no_counters(std::string_view cause);

}  // namespace bench::detail::warnings
