#pragma once

#include "model/document.hpp"
#include "model/settings_table.hpp"

#include <cstdint>
#include <type_traits>

// The keys of format 1, listed once for the writer and the reader. `each_field` calls
// `f(key, member, rule)`. docs/result.schema.json must agree, and a test checks that it does.

namespace bench::detail {

inline constexpr const char* format_name = "libbench";
inline constexpr int format_version = 1;

enum class field_rule : std::uint8_t {
  usual,     ///< may be absent; a number is rounded
  required,  ///< a file without it is refused
  exact,     ///< the user's own number, never rounded
};

template <class T>
struct fields_of {};

template <class F>
struct field_lister {
  F f;

  void list(fields_of<shard_info> /*tag*/) {
    f("index", &shard_info::index, field_rule::required);
    f("count", &shard_info::count, field_rule::required);
  }

  void list(fields_of<merged_shards> /*tag*/) {
    f("plan", &merged_shards::plan);
    f("count", &merged_shards::count, field_rule::required);
    f("indices", &merged_shards::indices, field_rule::required);
    f("parts_complete", &merged_shards::parts_complete);
  }

  void list(fields_of<software_versions> /*tag*/) {
    f("driver", &software_versions::driver);
    f("cuda_driver", &software_versions::cuda_driver);
    f("cuda_runtime", &software_versions::cuda_runtime);
  }

  void list(fields_of<run_info> /*tag*/) {
    f("complete", &run_info::complete, field_rule::required);
    f("started", &run_info::started);
    f("host", &run_info::host);
    f("command", &run_info::command);
    f("tuning_axes", &run_info::tuning_axes);
    f("library_version", &run_info::library_version);
    f("versions", &run_info::versions);
    f("tags", &run_info::tags);
    f("plan", &run_info::plan);
    f("code", &run_info::code);
    f("shard", &run_info::shard);
    f("merged_shards", &run_info::merged);
    f("merged_files", &run_info::merged_files);
    f("repeat", &run_info::repeat);
    f("wall_s", &run_info::wall_s);
    f("cuda_startup_s", &run_info::cuda_startup_s);
  }

  void list(fields_of<device_info> /*tag*/) {
    f("id", &device_info::id, field_rule::required);
    f("name", &device_info::name, field_rule::required);
    f("uuid", &device_info::uuid);
    f("pci_bus_id", &device_info::pci_bus_id);
    f("compute_capability", &device_info::compute_capability);
    f("sm_count", &device_info::sm_count);
    f("sm_clock_mhz", &device_info::sm_clock_mhz);
    f("memory_clock_mhz", &device_info::memory_clock_mhz);
    f("memory_bytes", &device_info::memory_bytes);
    f("l2_bytes", &device_info::l2_bytes);
    f("peak_bytes_per_s", &device_info::peak_bytes_per_s);
    f("peak_fp32_flops_per_s", &device_info::peak_fp32_flops_per_s);
    f("ecc", &device_info::ecc);
  }

  void list(fields_of<warning> /*tag*/) {
    f("code", &warning::code, field_rule::required);
    f("message", &warning::message);
  }

  void list(fields_of<metric> /*tag*/) {
    f("name", &metric::name, field_rule::required);
    f("value", &metric::value, field_rule::exact);
    f("unit", &metric::unit);
  }

  void list(fields_of<interval> /*tag*/) {
    f("estimate", &interval::estimate, field_rule::required);
    f("ci_low", &interval::ci_low);
    f("ci_high", &interval::ci_high);
  }

  void list(fields_of<timing> /*tag*/) {
    list(fields_of<interval>{});
    f("median", &timing::median);
    f("mean", &timing::mean);
    f("min", &timing::min);
    f("max", &timing::max);
    f("stddev", &timing::stddev);
  }

  void list(fields_of<speedup> /*tag*/) {
    list(fields_of<interval>{});
    f("baseline", &speedup::baseline);
  }

  void list(fields_of<rank_times> /*tag*/) {
    f("count", &rank_times::count, field_rule::required);
    f("time_ns", &rank_times::time_ns);
  }

  void list(fields_of<race_standing> /*tag*/) {
    f("outcome", &race_standing::outcome, field_rule::required);
    f("axes", &race_standing::axes);
  }

  void list(fields_of<calibration> /*tag*/) {
    f("raw_ns", &calibration::raw_ns);
    f("overhead_ns", &calibration::overhead_ns);
    f("uncertainty_ns", &calibration::uncertainty_ns);
  }

  void list(fields_of<work> /*tag*/) {
    f("items", &work::items);
    f("bytes_read", &work::bytes_read);
    f("bytes_written", &work::bytes_written);
    f("flops", &work::flops, field_rule::exact);
    f("arithmetic", &work::arithmetic);
  }

  void list(fields_of<limit> /*tag*/) {
    f("by", &limit::by, field_rule::required);
    f("time_ns", &limit::time_ns, field_rule::required);
    f("share", &limit::share);
    f("launch_ns", &limit::launch_ns);
    f("memory_ns", &limit::memory_ns);
    f("compute_ns", &limit::compute_ns);
  }

  void list(fields_of<finding> /*tag*/) {
    f("code", &finding::code, field_rule::required);
    f("kernel", &finding::kernel);
    f("evidence", &finding::evidence);
    f("remedy", &finding::remedy);
    f("severity", &finding::severity);
  }

  void list(fields_of<memory_use> /*tag*/) {
    f("allocations", &memory_use::allocations);
    f("peak_bytes", &memory_use::peak_bytes);
  }

  void list(fields_of<launch_shape> /*tag*/) {
    f("grid", &launch_shape::grid);
    f("block", &launch_shape::block);
    f("registers", &launch_shape::registers);
    f("shared_bytes", &launch_shape::shared_bytes);
    f("cluster", &launch_shape::cluster);
  }

  void list(fields_of<operation_total> /*tag*/) {
    f("name", &operation_total::name);
    f("kind", &operation_total::kind);
    f("count", &operation_total::count);
    f("time_ns", &operation_total::time_ns);
    f("share", &operation_total::share);
    f("shape", &operation_total::shape);
    f("operator", &operation_total::framework_operator);
  }

  void list(fields_of<range_total> /*tag*/) {
    f("name", &range_total::name);
    f("count", &range_total::count);
    f("time_ns", &range_total::time_ns);
  }

  void list(fields_of<timeline_entry> /*tag*/) {
    f("name", &timeline_entry::name);
    f("kind", &timeline_entry::kind);
    f("stream", &timeline_entry::stream);
    f("start_ns", &timeline_entry::start_ns);
    f("duration_ns", &timeline_entry::duration_ns);
    f("range", &timeline_entry::range);
  }

  void list(fields_of<call_breakdown> /*tag*/) {
    f("span_ns", &call_breakdown::span_ns);
    f("busy_ns", &call_breakdown::busy_ns);
    f("idle_ns", &call_breakdown::idle_ns);
    f("operations", &call_breakdown::operations);
    f("ranges", &call_breakdown::ranges);
    f("timeline", &call_breakdown::timeline);
  }

  void list(fields_of<conditions> /*tag*/) {
    f("sm_clock_mhz", &conditions::sm_clock_mhz);
    f("power_w", &conditions::power_w);
    f("temperature_c", &conditions::temperature_c);
    f("energy_j", &conditions::energy_j);
    f("throttle_reasons", &conditions::throttle_reasons);
  }

  void list(fields_of<settings> /*tag*/) {
    each_setting([&](auto member, const setting& s) {
      if constexpr (!std::is_same_v<decltype(member), decltype(&settings::stop_when)>) {
        f(s.key, member, field_rule::exact);
      }
    });
  }

  void list(fields_of<result> /*tag*/) {
    f("id", &result::id);
    f("benchmark", &result::benchmark, field_rule::required);
    f("axes", &result::axes);
    f("backend", &result::backend, field_rule::required);
    f("device", &result::device);
    f("status", &result::status, field_rule::required);
    f("cause", &result::cause);
    f("message", &result::message);
    f("warnings", &result::warnings);
    f("time_ns", &result::time_ns);
    f("time_kind", &result::time_kind);
    f("slow_calls", &result::slow_calls);
    f("passes_ns", &result::passes_ns);
    f("busy_ns", &result::busy_ns);
    f("busy_passes_ns", &result::busy_passes_ns);
    f("host_ns", &result::host_ns);
    f("ranks", &result::ranks);
    f("speedup", &result::speedup);
    f("race", &result::race);
    f("barred_by", &result::barred_by);
    f("sample_count", &result::sample_count);
    f("discarded_samples", &result::discarded_samples);
    f("batch", &result::batch);
    f("operation_count", &result::operation_count);
    f("gated", &result::gated);
    f("isolated", &result::isolated);
    f("stop", &result::stop);
    f("regime", &result::regime);
    f("calibration", &result::calibration);
    f("work", &result::work);
    f("limit", &result::limit);
    f("explained", &result::explained);
    f("findings", &result::findings);
    f("metrics", &result::metrics);
    f("counters", &result::counters);
    f("memory", &result::memory);
    f("breakdown", &result::breakdown);
    f("conditions", &result::conditions);
    f("settings", &result::settings);
    f("wall_s", &result::wall_s);
    f("samples_ns", &result::samples_ns);
    f("samples_sm_clock_mhz", &result::samples_sm_clock_mhz);
  }
};

template <class T, class F>
void each_field(F f) {
  field_lister<F>{f}.list(fields_of<T>{});
}

}  // namespace bench::detail
