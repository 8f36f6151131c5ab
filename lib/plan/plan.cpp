#include "plan/plan.hpp"

#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "model/names.hpp"
#include "model/settings_table.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace bench::detail {
namespace {

/// FNV-1a, which unlike std::hash is the same in every build.
struct checksum {
  std::uint64_t value = 0xcbf29ce484222325;

  void add(const std::string& text) {
    for (const char c : text + '\0')
      value = (value ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
};

/// How the digest spells a setting's value.
struct spelling {
  template <class T>
  static std::string of(const T& plain) {
    return format("{}", plain);
  }
  template <class Period>
  static std::string of(std::chrono::duration<double, Period> time) {
    return of(time.count());
  }
  template <class T>
  static std::string of(const std::optional<T>& maybe) {
    return of(maybe.value_or(T{}));
  }
  static std::string of(flush_mode mode) { return of(name_of(mode)); }
  static std::string of(const decltype(settings::stop_when)& rule) { return of(rule != nullptr); }
  static std::string of(const std::vector<std::string>& list) { return of(fmt::join(list, ",")); }
  static std::string of(const std::map<std::string, double>& figures) {
    std::string text;
    for (const auto& [name, figure] : figures) text += format("{}={},", name, figure);
    return text;
  }
};

/// Everything but the case and the device that decides what a result means. A setting added since
/// 1.0 counts only where it is used, so that files of that release can be resumed and merged.
std::string method_of(const plan_entry& e) {
  auto backends = mapped(e.backends, &backend::name);
  std::sort(backends.begin(), backends.end());
  std::string method = spelling::of(backends);
  std::size_t row = 0;
  each_setting([&](auto member, const setting& s) {
    const std::string text = spelling::of(e.settings.*member);
    if (row++ < settings_in_1_0) {
      method += ' ' + text;
    } else if (text != spelling::of(settings{}.*member)) {
      method += format(" {}={}", s.name, text);
    }
  });
  return method;
}

/// Floating, because the product may be far beyond any integer.
double combinations(const plan_entry& e, const std::vector<std::vector<std::size_t>>& dimensions) {
  double count = 1;
  for (const auto& axes : dimensions) count *= static_cast<double>(e.axes[axes.front()].size);
  return count;
}

void add_needs(machine_needs& needs, const plan_entry& e) {
  if (e.benchmark->cpu) return;
  needs.gpu = true;
  if (e.settings.profile) return;
  needs.tracing = needs.own_process = true;
  for (const backend* b : e.backends) needs.nvtx_ranges |= b->traits().breakdown;
}

}  // namespace

plan_entry entry_for(const definition& benchmark) {
  const auto own_values = [](const axis_definition& axis) {
    return value_sequence{axis.values.size(), [&axis](std::size_t i) { return axis.values[i]; }};
  };
  return {&benchmark, mapped(benchmark.axes, own_values), benchmark.settings};
}

plan::plan(std::vector<plan_entry> entries, const filter& keep, shard_info shard)
    : entries_{std::move(entries)} {
  for (const auto& e : entries_) dimensions_.push_back(e.benchmark->dimensions());
  check_size();

  checksum digest;
  std::unordered_multimap<std::size_t, case_ref> seen;  // by the hash of the name
  const auto is_new = [&](case_ref c, const std::string& text) {
    const std::size_t hash = std::hash<std::string>{}(text);
    for (auto [other, end] = seen.equal_range(hash); other != end; ++other) {
      if (name(other->second) != text) continue;
      check_same(other->second, c);
      return false;
    }
    seen.emplace(hash, c);
    return true;
  };

  const std::string variant_mark = format("/{}=", variant_axis);
  for (std::uint32_t i = 0; i < entries_.size(); ++i) {
    const plan_entry& e = entries_[i];
    const auto count = static_cast<std::uint32_t>(combinations(e, dimensions_[i]));
    const std::size_t before = unsharded_size_;
    for (case_ref c{i, 0}; c.combination < count; ++c.combination) {
      const std::string text = name(c);
      if ((keep && !keep(e.benchmark->name, text)) || !is_new(c, text)) continue;
      if (text.find(variant_mark) != std::string::npos) {
        throw usage_error{format("the case '{}' is named like a variant of another", text)};
      }
      digest.add(text);
      if (unsharded_size_++ % shard.count == shard.index) cases_.push_back(c);
    }
    if (unsharded_size_ == before) continue;
    digest.add(method_of(e));
    add_needs(needs_, e);
  }
  digest_ = format("{:016x}", digest.value);
}

std::string plan::race_digest(std::vector<std::string> tuning) const {
  std::sort(tuning.begin(), tuning.end());
  checksum digest;
  digest.add(digest_);
  for (const std::string& axis : tuning) digest.add(axis);
  return format("{:016x}", digest.value);
}

void plan::check_size() const {
  std::vector<double> counts;
  double total = 0;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    total += counts.emplace_back(combinations(entries_[i], dimensions_[i]));
  }
  if (total <= static_cast<double>(max_cases)) return;
  const auto most = std::max_element(counts.begin(), counts.end());
  throw usage_error{format(
      "{:.15g} cases are selected, {:.15g} of them from '{}', and the limit is 1,000,000; choose "
      "fewer with -b or -a",
      total, *most, entries_[static_cast<std::size_t>(most - counts.begin())].benchmark->name)};
}

void plan::check_same(case_ref first, case_ref second) const {
  const plan_entry& a = entries_[first.entry];
  const plan_entry& b = entries_[second.entry];
  const auto one = axes(first);
  const auto other = axes(second);
  const auto same_value = [](const auto& x, const auto& y) { return x.value == y.value; };
  if (a.benchmark != b.benchmark ||
      !std::equal(one.begin(), one.end(), other.begin(), same_value)) {
    throw usage_error{format(
        "two different cases are both called '{}'; rename a benchmark or a value", name(first))};
  }
  if (method_of(a) != method_of(b) || a.devices.all != b.devices.all ||
      a.devices.ids != b.devices.ids) {
    throw usage_error{format(
        "'{}' is selected twice with different settings or devices, but has one id; list the "
        "devices together, or use two runs",
        name(first))};
  }
}

const plan_entry& plan::entry(std::size_t index) const { return entries_[cases_[index].entry]; }

std::vector<axis_value> plan::axes(case_ref c) const {
  const plan_entry& e = entries_[c.entry];
  const auto& dimensions = dimensions_[c.entry];
  std::vector<axis_value> values(e.axes.size(), {{}, 0});
  std::size_t rest = c.combination;
  for (auto group = dimensions.rbegin(); group != dimensions.rend(); ++group) {
    const std::size_t length = e.axes[group->front()].size;
    for (const std::size_t i : *group) {
      values[i] = {e.benchmark->axes[i].name, e.axes[i].at(rest % length)};
    }
    rest /= length;
  }
  return values;
}

std::string plan::name(case_ref c) const {
  return case_name(entries_[c.entry].benchmark->name, axes(c));
}

job plan::make_job(std::size_t index, std::optional<int> device,
                   const std::vector<std::size_t>& backends) const {
  const plan_entry& e = entry(index);
  job j;
  j.benchmark = e.benchmark->name;
  j.axes = axes(cases_[index]);
  j.function = std::cref(e.benchmark->function);
  j.settings = e.settings;
  j.build = e.benchmark->build;
  j.device = device;
  for (const std::size_t position : backends) j.backends.push_back(e.backends.at(position));
  return j;
}

}  // namespace bench::detail
