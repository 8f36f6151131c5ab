#include "benchctl/nvbench.hpp"
#include "io/json_out.hpp"
#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/names.hpp"
#include "model/rates.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace bench::detail {
namespace {

/// The results of one case on one device.
using state_results = std::vector<const result*>;

/// A backend that nvbench lacks goes where its tools look: under "cold".
const nvbench_measurement& measurement_for(const result& r) {
  for (const auto& how : nvbench_measurements) {
    if (how.backend == r.backend) return how;
  }
  return nvbench_measurements.front();
}

std::string benchmark_name(const result& r) {
  return measurement_for(r).backend == r.backend ? r.benchmark : r.benchmark + '/' + r.backend;
}

std::string state_name(const result& r) {
  std::string name = r.device ? format("Device={}", *r.device) : "";
  for (const auto& axis : r.axes) {
    name += format("{}{}={}", name.empty() ? "" : " ", axis.name, axis.value.text());
  }
  return name;
}

const char* type_name(value::kind kind) {
  if (kind == value::kind::text) return "string";
  return kind == value::kind::integer ? "int64" : "float64";
}

json_out typed_json(const std::string& name, value::kind kind, const value& v) {
  return {{"name", name}, {"type", type_name(kind)}, {"value", v.text()}};
}

/// Summaries by tag. The first of a tag stands, and an unknown number is left out.
class summary_list {
 public:
  template <class T>
  void add(const std::string& tag, const char* hint, std::optional<T> number) {
    if (number) add(tag, hint, *number);
  }

  void add(const std::string& tag, const char* hint, const value& v) {
    if (!std::isfinite(v.floating()) || !tags_.insert(tag).second) return;
    list_.push_back({{"tag", tag},
                     {"name", tag},
                     {"hint", hint},
                     {"data", json_out::array({typed_json("value", v.type(), v)})}});
  }

  [[nodiscard]] const json_out& json() const { return list_; }

 private:
  json_out list_ = json_out::array();
  std::set<std::string> tags_;
};

void add_times(summary_list& list, const std::string& tag, const result& r) {
  const timing& time = *r.time_ns;
  const auto add_time = [&](const char* name, double ns) {
    list.add(tag + name, "duration", ns / 1e9);
  };
  add_time("mean", time.estimate);
  add_time("median", time.median);
  add_time("min", time.min);
  add_time("max", time.max);
  if (time.stddev) add_time("stdev/absolute", *time.stddev);
  // Without this tag the compare script drops the state; with zero it says that noise is unknown.
  list.add(tag + "stdev/relative", "percentage", time.stddev.value_or(0) / time.estimate);

  auto sorted = r.samples_ns;
  sorted.erase(std::remove_if(sorted.begin(), sorted.end(), [](double x) { return std::isnan(x); }),
               sorted.end());
  if (sorted.empty()) return;
  std::sort(sorted.begin(), sorted.end());
  const double q1 = sorted[sorted.size() / 4];
  const double q3 = sorted[sorted.size() - 1 - (sorted.size() / 4)];
  add_time("q1", q1);
  add_time("q3", q3);
  add_time("iqr/absolute", q3 - q1);
  list.add(tag + "iqr/relative", "percentage", (q3 - q1) / time.median);
}

void add_result(summary_list& list, const result& r, const std::vector<device_info>& devices) {
  const auto& how = measurement_for(r);
  const std::string prefix{how.prefix};
  list.add(std::string{nvbench_items_prefix} + "Items", "", r.work.items);
  list.add(std::string{nvbench_reads_prefix} + "Read", "bytes", r.work.bytes_read);
  list.add(std::string{nvbench_writes_prefix} + "Written", "bytes", r.work.bytes_written);
  list.add(prefix + "sample_size", "sample_size", r.sample_count);
  list.add(prefix + "walltime", "duration", r.wall_s);
  add_times(list, prefix + std::string{how.clock}, r);
  if (const auto mhz = r.conditions.sm_clock_mhz) {
    list.add(prefix + "sm_clock_rate/mean", "frequency", *mhz * 1e6);
  }
  const rates rate = rates_of(r, devices);
  list.add(prefix + "bw/item_rate", "item_rate", rate.items_per_s);
  list.add(prefix + "bw/global/bytes_per_second", "byte_rate", rate.bytes_per_s);
  if (const auto percent = rate.peak_bandwidth_percent) {
    list.add(prefix + "bw/global/utilization", "percentage", *percent / 100);
  }
  for (const metric& m : r.metrics) list.add(m.name, "", m.value);
}

/// The values that an axis takes in a benchmark, and the narrowest type that holds them all.
struct axis_extent {
  value::kind kind = value::kind::integer;
  grouping<json_out> values;
};

json_out state_json(const std::string& name, const state_results& results,
                    grouping<axis_extent>& axes, const document& doc) {
  const result& first = *results.front();
  auto values = json_out::array();
  for (const auto& axis : first.axes) {
    values.push_back(typed_json(axis.name, axes[axis.name].kind, axis.value));
  }
  summary_list list;
  for (const result* r : results) {
    if (time_of(*r) != nullptr) add_result(list, *r, doc.devices);
  }
  json_out state{{"name", name},
                 {"device", first.device ? json_out(*first.device) : json_out{}},
                 {"type_config_index", 0},
                 {"axis_values", values},
                 {"summaries", list.json()},
                 {"is_skipped", list.json().empty()}};
  if (list.json().empty()) {
    state["skip_reason"] = first.message.value_or(std::string{name_of(first.status)});
  }
  return state;
}

json_out benchmark_json(const std::string& name, std::size_t index,
                        const grouping<state_results>& states, const document& doc) {
  std::set<int> devices;
  grouping<axis_extent> axes;
  for (const auto& state : states) {
    const result& r = *state.second.front();
    if (r.device) devices.insert(*r.device);
    for (const auto& [axis_name, v] : r.axes) {
      axis_extent& extent = axes[axis_name];
      extent.kind = std::max(extent.kind, v.type());
      extent.values[v.text()] = axis_json(v);
    }
  }
  auto axis_list = json_out::array();
  for (const auto& [axis_name, extent] : axes) {
    auto values = json_out::array();
    for (const auto& [text, v] : extent.values) {
      values.push_back({{"input_string", text}, {"description", ""}, {"value", v}});
    }
    axis_list.push_back(
        {{"name", axis_name}, {"type", type_name(extent.kind)}, {"flags", ""}, {"values", values}});
  }
  json_out benchmark{{"name", name},
                     {"index", index},
                     {"devices", devices},
                     {"axes", axis_list},
                     {"states", json_out::array()}};
  for (const auto& [state, results] : states) {
    benchmark["states"].push_back(state_json(state, results, axes, doc));
  }
  return benchmark;
}

/// Nothing that tells two cards of one model apart, since the compare script refuses any change.
json_out device_json(const device_info& d) {
  json_out device{{"id", d.id}, {"name", d.name}};
  if (d.sm_clock_mhz) device["sm_default_clock_rate"] = exact_number(*d.sm_clock_mhz * 1e6);
  if (d.sm_count) device["number_of_sms"] = *d.sm_count;
  if (d.memory_bytes) device["global_memory_size"] = *d.memory_bytes;
  if (d.memory_clock_mhz) {
    device["global_memory_bus_peak_clock_rate"] = exact_number(*d.memory_clock_mhz * 1e6);
  }
  if (d.peak_bytes_per_s) device["global_memory_bus_bandwidth"] = exact_number(*d.peak_bytes_per_s);
  if (d.l2_bytes) device["l2_cache_size"] = *d.l2_bytes;
  if (d.ecc) device["ecc_state"] = *d.ecc;
  return device;
}

}  // namespace

std::string render_nvbench(const document& doc) {
  grouping<grouping<state_results>> benchmarks;
  for (const result& r : doc.results) benchmarks[benchmark_name(r)][state_name(r)].push_back(&r);

  json_out root;
  root["meta"]["argv"] = doc.run.command;
  root["meta"]["version"]["json"] = {{"major", 1}, {"minor", 0}, {"patch", 0}, {"string", "1.0.0"}};
  root["meta"]["version"]["nvbench"] = json_out::object();
  auto& devices = root["devices"] = json_out::array();
  for (const device_info& d : doc.devices) devices.push_back(device_json(d));
  auto& list = root["benchmarks"] = json_out::array();
  for (const auto& [name, states] : benchmarks) {
    list.push_back(benchmark_json(name, list.size(), states, doc));
  }
  return file_text(root);
}

}  // namespace bench::detail
