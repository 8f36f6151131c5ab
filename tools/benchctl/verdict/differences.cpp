#include "benchctl/verdict/comparison.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "render/page.hpp"

#include <cmath>
#include <set>

namespace bench::detail {
namespace {

constexpr double clock_tolerance = 0.02;

/// Gathers each difference once, with the results that it concerns.
class difference_list {
 public:
  /// Until the next call, differences concern this result.
  void concern(const std::string& id) { id_ = id; }

  void add(const char* code, const std::string& message) {
    auto& found = found_[message];
    found.code = code;
    if (!id_.empty() && (found.ids.empty() || found.ids.back() != id_)) found.ids.push_back(id_);
  }

  template <class T>
  void contrast(const char* code, const char* what, const T& a, const T& b) {
    if (a != b) add(code, format("{} changed from {} to {}", what, a, b));
  }

  /// What one side does not know is no difference.
  template <class T>
  void contrast(const char* code, const char* what, const std::optional<T>& a,
                const std::optional<T>& b) {
    if (a && b) contrast(code, what, *a, *b);
  }

  [[nodiscard]] std::vector<warning> warnings() const {
    return mapped(found_, [](const auto& one) {
      const auto& [message, found] = one;
      return warning{found.code, message + (found.ids.empty() ? "" : ": " + name_some(found.ids))};
    });
  }

 private:
  struct entry {
    std::string code;
    std::vector<std::string> ids;
  };
  grouping<entry> found_;
  std::string id_;
};

std::optional<std::string> known(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

/// The models that results ran on, which may be fewer than the machine has.
std::string models_of(const document& doc) {
  std::set<std::string> models;
  for (const result& r : doc.results) {
    if (const device_info* device = device_of(r, doc.devices)) models.insert(device->name);
  }
  return models.empty() ? "none" : joined(models);
}

bool begins_with_1_0(const std::string& releases) { return releases.rfind("1.0.", 0) == 0; }

/// A file that was merged or resumed may list several releases, oldest first.
bool method_changed(const named_document& older, const named_document& newer) {
  const std::string& releases = newer.content.run.library_version;
  const std::string newest = releases.substr(releases.rfind(' ') + 1);
  return begins_with_1_0(older.content.run.library_version) && !begins_with_1_0(newest);
}

void contrast_runs(difference_list& list, const named_document& before,
                   const named_document& after) {
  if (before.source != after.source) {
    list.add("method",
             format("{} comes from nvbench, whose method differs: its cold times include the "
                    "timer's overhead and a flush by writing, and read a few µs longer",
                    (before.source == harness::nvbench ? before : after).name));
  } else if (method_changed(before, after) || method_changed(after, before)) {
    list.add(
        "method",
        format("{} comes from libbench 1.0, and the method has changed since: a call of several "
               "kernels was timed at one launch phase, and may differ by a microsecond; hot and "
               "graph read too long for dependent launches",
               (method_changed(before, after) ? before : after).name));
  }
  for (const named_document* file : {&before, &after}) {
    if (!file->content.run.complete) list.add("incomplete", file->name + " is an incomplete run");
  }
  const run_info& a = before.content.run;
  const run_info& b = after.content.run;
  list.contrast("device", "the device model", models_of(before.content), models_of(after.content));
  list.contrast("host", "the host", known(a.host), known(b.host));
  list.contrast("driver", "the driver", a.versions.driver, b.versions.driver);
  list.contrast("driver", "the driver's CUDA version", a.versions.cuda_driver,
                b.versions.cuda_driver);
  list.contrast("version", "the CUDA runtime", a.versions.cuda_runtime, b.versions.cuda_runtime);
  list.contrast("version", "libbench", known(a.library_version), known(b.library_version));
}

void contrast_devices(difference_list& list, const device_info& a, const device_info& b) {
  list.contrast("device", "the card", a.uuid, b.uuid);
  list.contrast("device", "the number of SMs", a.sm_count, b.sm_count);
  list.contrast("device", "ECC", a.ecc, b.ecc);
  list.contrast("clocks", "the rated SM clock in MHz", a.sm_clock_mhz, b.sm_clock_mhz);
  list.contrast("clocks", "the memory clock in MHz", a.memory_clock_mhz, b.memory_clock_mhz);
}

void contrast_settings(difference_list& list, const settings& a, const settings& b) {
  const auto contrast = [&](const char* what, auto read) {
    list.contrast("settings", what, read(a), read(b));
  };
  contrast("flush", [](const settings& s) { return name_of(s.flush); });
  contrast("keep_persisting_l2", [](const settings& s) { return s.keep_persisting_l2; });
  contrast("sustain_s", [](const settings& s) { return s.sustain.value_or(seconds{}).count(); });
  contrast("precision_percent", [](const settings& s) { return s.precision_percent; });
  contrast("precision_floor_ns", [](const settings& s) { return s.precision_floor.count(); });
  contrast("min_samples", [](const settings& s) { return s.min_samples; });
  contrast("samples", [](const settings& s) { return s.samples.value_or(0); });
  contrast("timeout_s", [](const settings& s) { return s.timeout.count(); });
  contrast("warm_up_s", [](const settings& s) { return s.warm_up.count(); });
}

void contrast_results(difference_list& list, const result& a, const result& b) {
  const auto& clock_a = a.conditions.sm_clock_mhz;
  const auto& clock_b = b.conditions.sm_clock_mhz;
  if (clock_a && clock_b && std::abs(*clock_b - *clock_a) > clock_tolerance * *clock_a) {
    list.add("clocks", format("the SM clock was more than {}% {} in the second run",
                              100 * clock_tolerance, *clock_b > *clock_a ? "higher" : "lower"));
  }
  const auto differ = [](const auto& x, const auto& y) { return x && y && *x != *y; };
  if (differ(a.work.items, b.work.items) || differ(a.work.flops, b.work.flops) ||
      differ(a.work.bytes_read, b.work.bytes_read) ||
      differ(a.work.bytes_written, b.work.bytes_written)) {
    list.add("work", "the work declared for one call changed");
  }
  if (differ(a.operation_count, b.operation_count)) {
    list.add("work", "the number of kernels, copies and memsets in one call changed");
  }
  for (const result* r : {&a, &b}) {
    for (const warning& w : r->warnings) {
      list.add("warned", format("measured with the warning {}", w.code));
    }
  }
}

}  // namespace

std::vector<warning> differences(const named_document& before, const named_document& after,
                                 const std::vector<compared_pair>& pairs) {
  difference_list list;
  contrast_runs(list, before, after);
  for (const compared_pair& pair : pairs) {
    if (!pair.ratio) continue;
    const result& a = *pair.before;
    const result& b = *pair.after;
    const device_info* device_a = device_of(a, before.content.devices);
    const device_info* device_b = device_of(b, after.content.devices);
    list.concern("");
    if (device_a != nullptr && device_b != nullptr) contrast_devices(list, *device_a, *device_b);
    list.concern(b.id);
    contrast_results(list, a, b);
    if (before.source != after.source) continue;
    contrast_settings(list, a.settings, b.settings);
    list.contrast("method", "gated", a.gated, b.gated);
    list.contrast("method", "isolated", a.isolated, b.isolated);
  }
  return list.warnings();
}

}  // namespace bench::detail
