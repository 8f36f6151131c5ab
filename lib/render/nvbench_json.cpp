#include "render/nvbench_json.hpp"

#include "io/json_out.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "model/rates.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace bench::detail {
namespace {

using compat::axis_kind;
using compat::axis_notes;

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

bool is_power_of_two(const value& v) {
  const std::int64_t n = v.integer();
  return v.type() == value::kind::integer && n > 0 && (n & (n - 1)) == 0;
}

/// An axis as it was declared, unless the command line has given it values that do not fit that.
axis_notes describe_axis(const nvbench_notes& notes, const std::string& benchmark,
                         const std::string& axis, const std::vector<value>& values) {
  if (const auto known = notes.find(benchmark); known != notes.end()) {
    const auto declared = known->second.find(axis);
    if (declared != known->second.end() &&
        (declared->second.kind != axis_kind::power_of_two ||
         std::all_of(values.begin(), values.end(), is_power_of_two))) {
      return declared->second;
    }
  }
  auto widest = value::kind::integer;
  for (const value& v : values) widest = std::max(widest, v.type());
  if (widest == value::kind::text) return {axis_kind::text};
  return {widest == value::kind::integer ? axis_kind::integer : axis_kind::floating};
}

const char* type_name(axis_kind kind) {
  if (kind == axis_kind::text || kind == axis_kind::type) return "string";
  return kind == axis_kind::floating ? "float64" : "int64";
}

json_out typed_json(const std::string& name, axis_kind kind, const value& v) {
  return {{"name", name}, {"type", type_name(kind)}, {"value", v.text()}};
}

/// What `--axis` takes for a value.
std::string input_string(const axis_notes& axis, const value& v) {
  return axis.kind == axis_kind::power_of_two ? std::to_string(std::ilogb(v.floating())) : v.text();
}

json_out axis_listing(const std::string& name, const axis_notes& axis,
                      const std::vector<value>& values) {
  const bool exponents = axis.kind == axis_kind::power_of_two;
  auto list = json_out::array();
  for (const value& v : values) {
    const std::string input = input_string(axis, v);
    json_out item{{"input_string", input},
                  {"description", exponents ? format("2^{} = {}", input, v.text()) : ""}};
    if (const auto type = axis.descriptions.find(input); type != axis.descriptions.end()) {
      item["description"] = type->second;
    }
    if (axis.kind != axis_kind::type) item["value"] = axis_json(v);
    list.push_back(std::move(item));
  }
  return {{"name", name},
          {"type", axis.kind == axis_kind::type ? "type" : type_name(axis.kind)},
          {"flags", exponents ? "pow2" : ""},
          {"values", list}};
}

/// Scripts pair the states of two files by this. Without `axes`, every value is written in full.
std::string state_name(const result& r, const std::map<std::string, axis_notes>& axes = {}) {
  std::string name = r.device ? format("Device={}", *r.device) : "";
  for (const auto& [axis, v] : r.axes) {
    const auto known = axes.find(axis);
    const bool exponent = known != axes.end() && known->second.kind == axis_kind::power_of_two;
    name += format("{}{}={}", name.empty() ? "" : " ", axis,
                   exponent ? "2^" + input_string(known->second, v) : v.text());
  }
  return name;
}

/// Summaries by tag. The first of a tag stands, and an unknown number is left out.
class summary_list {
 public:
  template <class T>
  void add(const std::string& tag, const std::string& hint, std::optional<T> number) {
    if (number) add(tag, hint, *number);
  }

  void add(const std::string& tag, const std::string& hint, const value& v) {
    if (!std::isfinite(v.floating())) return;
    const auto kind = v.type() == value::kind::integer ? axis_kind::integer : axis_kind::floating;
    add_data(tag, hint, json_out::array({typed_json("value", kind, v)}));
  }

  void add_data(const std::string& tag, const std::string& hint, const json_out& data) {
    if (!tags_.insert(tag).second) return;
    list_.push_back({{"tag", tag}, {"name", tag}, {"hint", hint}, {"data", data}});
  }

  [[nodiscard]] const json_out& json() const { return list_; }

 private:
  json_out list_ = json_out::array();
  std::set<std::string> tags_;
};

/// Every machine that CUDA runs on is little-endian, as these files are.
std::string float32_bytes(const std::vector<double>& numbers, double unit) {
  std::string bytes(numbers.size() * sizeof(float), '\0');
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = static_cast<float>(numbers[i] * unit);
    std::memcpy(&bytes[i * sizeof number], &number, sizeof number);
  }
  return bytes;
}

void add_samples(summary_list& list, const result& r, nvbench_sample_files& files) {
  const auto add = [&](const char* folder, const char* what, const std::vector<double>& numbers,
                       double unit) {
    if (numbers.empty()) return;
    const std::string path =
        format("{}-{}/{}.bin", files.document_name, folder, files.contents.size());
    files.contents[path] = float32_bytes(numbers, unit);
    list.add_data(format("nv/json/{}:{}{}", folder, measurement_for(r).prefix, what),
                  format("file/{}", what),
                  json_out::array({typed_json("filename", axis_kind::text, path),
                                   typed_json("size", axis_kind::integer, numbers.size())}));
  };
  add(nvbench_sample_files::times, "sample_times", r.samples_ns, 1e-9);
  add(nvbench_sample_files::clocks, "sample_freqs", r.samples_sm_clock_mhz, 1e6);
}

void add_result(summary_list& list, const result& r, const std::vector<device_info>& devices) {
  list.add(std::string{nvbench_items_prefix} + "Items", "", r.work.items);
  list.add(std::string{nvbench_reads_prefix} + "Read", "bytes", r.work.bytes_read);
  list.add(std::string{nvbench_writes_prefix} + "Written", "bytes", r.work.bytes_written);
  for (const auto& figure : nvbench_summaries(r, measurement_for(r), devices)) {
    list.add(figure.tag, figure.hint, figure.value);
  }
  for (const metric& m : r.metrics) list.add(m.name, "", m.value);
}

json_out state_json(const state_results& results, const std::map<std::string, axis_notes>& axes,
                    const document& doc, nvbench_sample_files* samples) {
  const result& first = *results.front();
  const auto values = mapped(first.axes, [&](const axis_value& axis) {
    return typed_json(axis.name, axes.at(axis.name).kind, axis.value);
  });
  summary_list list;
  for (const result* r : results) {
    if (time_of(*r) == nullptr) continue;
    add_result(list, *r, doc.devices);
    if (samples != nullptr) add_samples(list, *r, *samples);
  }
  json_out state{{"name", state_name(first, axes)},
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

/// Adds the devices, axes and states to a benchmark's object.
void add_states(json_out& benchmark, const grouping<state_results>& states, const document& doc,
                const nvbench_notes& notes, nvbench_sample_files* samples) {
  std::set<int> devices;
  grouping<std::vector<value>> values;
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& state : states) {
    const result& r = *state.second.front();
    if (r.device) devices.insert(*r.device);
    for (const auto& [axis, v] : r.axes) {
      if (seen.emplace(axis, v.text()).second) values[axis].push_back(v);
    }
  }
  benchmark["devices"] = devices;

  const std::string& registered_name = states.begin()->second.front()->benchmark;
  std::map<std::string, axis_notes> axes;
  benchmark["axes"] = json_out::array();
  for (const auto& [axis, its_values] : values) {
    axes[axis] = describe_axis(notes, registered_name, axis, its_values);
    benchmark["axes"].push_back(axis_listing(axis, axes[axis], its_values));
  }
  for (const auto& state : states) {
    benchmark["states"].push_back(state_json(state.second, axes, doc, samples));
  }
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

std::string render_nvbench_results(const document& doc, const nvbench_notes& notes,
                                   nvbench_sample_files* samples) {
  grouping<grouping<state_results>> benchmarks;
  for (const result& r : doc.results) benchmarks[benchmark_name(r)][state_name(r)].push_back(&r);

  json_out root;
  root["meta"]["argv"] = doc.run.command;
  root["meta"]["version"]["json"] = {{"major", 1}, {"minor", 0}, {"patch", 0}, {"string", "1.0.0"}};
  root["meta"]["version"]["nvbench"] = json_out::object();
  root["devices"] = mapped(doc.devices, device_json);
  auto& list = root["benchmarks"] = json_out::array();
  for (const auto& [name, states] : benchmarks) {
    json_out benchmark{{"name", name}, {"index", list.size()}};
    add_states(benchmark, states, doc, notes, samples);
    list.push_back(std::move(benchmark));
  }
  return file_text(root);
}

std::string render_nvbench_benchmarks(const registry& registered, const nvbench_notes& notes) {
  auto list = json_out::array();
  for (const definition& b : registered.benchmarks) {
    const auto axes = mapped(b.axes, [&](const axis_definition& a) {
      return axis_listing(a.name, describe_axis(notes, b.name, a.name, a.values), a.values);
    });
    list.push_back({{"name", b.name}, {"index", list.size()}, {"axes", axes}});
  }
  return file_text({{"benchmarks", list}});
}

std::string render_nvbench_devices(const std::vector<device_info>& devices) {
  auto list = json_out::array();
  for (const device_info& d : devices) {
    // Scripts name a GPU by these, so they are there even when they are unknown.
    json_out device{
        {"number_of_sms", nullptr}, {"global_memory_bus_width", nullptr}, {"ecc_state", nullptr}};
    device.update(device_json(d));
    if (d.peak_bytes_per_s && d.memory_clock_mhz) {
      const double transfers_per_s = 2 * *d.memory_clock_mhz * 1e6;
      device["global_memory_bus_width"] = std::lround(8 * *d.peak_bytes_per_s / transfers_per_s);
    }
    list.push_back(std::move(device));
  }
  return file_text({{"devices", list}});
}

}  // namespace bench::detail
