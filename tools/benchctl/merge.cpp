#include "benchctl/merge.hpp"

#include "model/format.hpp"

#include <bench/error.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

namespace bench::detail {
namespace {

using file_list = std::vector<named_document>;

[[noreturn]] void refuse(const named_document& a, const named_document& b, const std::string& why) {
  throw usage_error{format("cannot merge {} and {}: {}", a.name, b.name, why)};
}

/// "1, 4-7", for the shards that no file holds. The files are in the order of their shards.
std::string missing_shards(const std::vector<const named_document*>& shards) {
  std::vector<std::string> gaps;
  std::size_t next = 0;
  const auto reach = [&](std::size_t index) {
    if (index == next + 1) gaps.push_back(std::to_string(next));
    if (index > next + 1) gaps.push_back(format("{}-{}", next, index - 1));
    next = index + 1;
  };
  for (const auto* file : shards) reach(file->content.run.shard->index);
  reach(shards.front()->content.run.shard->count);
  return format("{}", fmt::join(gaps, ", "));
}

void check_shards(const file_list& files, std::vector<std::string>& gaps) {
  std::vector<const named_document*> shards;
  for (const named_document& file : files) {
    const run_info& run = file.content.run;
    if (!run.shard) continue;
    if (!shards.empty()) {
      const named_document& other = *shards.back();
      const shard_info& last = *other.content.run.shard;
      if (last.count != run.shard->count) {
        refuse(
            other, file,
            format("one is among {} shards and the other among {}", last.count, run.shard->count));
      }
      if (other.content.run.plan != run.plan)
        refuse(other, file, "they are shards of different plans");
      if (last.index == run.shard->index) {
        refuse(other, file, format("both are shard {}/{}", last.index, last.count));
      }
    }
    shards.push_back(&file);
  }
  if (shards.empty()) return;
  if (const std::string missing = missing_shards(shards); !missing.empty()) {
    gaps.push_back(
        format("missing shards (of {}): {}", shards.front()->content.run.shard->count, missing));
  }
}

/// Ids hold the ordinal, so one ordinal must mean one model. It may be several cards.
std::vector<device_info> merge_devices(const file_list& files) {
  std::map<int, std::pair<device_info, const named_document*>> by_ordinal;
  for (const named_document& file : files) {
    for (const device_info& d : file.content.devices) {
      auto& [kept, owner] = by_ordinal.try_emplace(d.id, d, &file).first->second;
      if (kept.name != d.name) {
        refuse(*owner, file,
               format("device {} is {} in one and {} in the other", d.id, kept.name, d.name));
      }
      if (kept.uuid != d.uuid) kept.uuid.reset();
      if (kept.pci_bus_id != d.pci_bus_id) kept.pci_bus_id.reset();
    }
  }
  std::vector<device_info> devices;
  devices.reserve(by_ordinal.size());
  for (const auto& entry : by_ordinal) devices.push_back(entry.second.first);
  return devices;
}

run_info merge_runs(const file_list& files, std::vector<std::string>& warnings) {
  // Every value that the files give, in one text. A difference is reported if `what` is named.
  const auto gather = [&](const std::string& what, auto read) -> std::optional<std::string> {
    std::set<std::string> values;
    for (const named_document& file : files) {
      const std::optional<std::string> text = read(file.content.run);
      if (text && !text->empty()) values.insert(*text);
    }
    if (values.empty()) return std::nullopt;
    std::string all = format("{}", fmt::join(values, ", "));
    if (values.size() > 1 && !what.empty()) warnings.push_back(what + " differs: " + all);
    return all;
  };
  using run = const run_info&;
  run_info all;
  all.host = gather("", [](run r) { return r.host; }).value_or("");
  all.library_version = gather("libbench", [](run r) { return r.library_version; }).value_or("");
  all.versions = {gather("the driver", [](run r) { return r.versions.driver; }),
                  gather("the CUDA driver", [](run r) { return r.versions.cuda_driver; }),
                  gather("the CUDA runtime", [](run r) { return r.versions.cuda_runtime; })};

  run first = files.front().content.run;
  all.command = first.command;
  all.plan = first.plan;
  all.repeat = first.repeat;
  for (const named_document& file : files) {
    run r = file.content.run;
    if (r.plan != all.plan) all.plan.clear();
    if (all.started.empty() || (!r.started.empty() && r.started < all.started))
      all.started = r.started;
    all.repeat = std::min(all.repeat, r.repeat);
    if (r.wall_s) all.wall_s = all.wall_s.value_or(0) + *r.wall_s;
    if (r.cuda_startup_s) all.cuda_startup_s = all.cuda_startup_s.value_or(0) + *r.cuda_startup_s;
    all.tags.insert(r.tags.begin(), r.tags.end());
  }
  for (auto& tag : all.tags) {
    tag.second = gather("the tag " + tag.first, [&](run r) {
                   return r.tags.count(tag.first) > 0 ? r.tags.at(tag.first) : "";
                 }).value_or("");
  }
  return all;
}

}  // namespace

merged_document merge(std::vector<named_document> files) {
  std::stable_sort(files.begin(), files.end(), [](const auto& a, const auto& b) {
    return a.content.run.shard.value_or(shard_info{}).index <
           b.content.run.shard.value_or(shard_info{}).index;
  });
  merged_document merged;
  check_shards(files, merged.gaps);
  document& doc = merged.content;
  doc.devices = merge_devices(files);
  doc.run = merge_runs(files, merged.warnings);

  std::unordered_map<std::string, const named_document*> owners;
  for (named_document& file : files) {
    if (file.source != harness::libbench) {
      throw usage_error{file.name + ": an nvbench file cannot be merged, since its method differs"};
    }
    if (!file.content.run.complete) merged.gaps.push_back(file.name + " is an incomplete run");
    for (result& r : file.content.results) {
      const named_document* owner = owners.try_emplace(r.id, &file).first->second;
      if (owner != &file) refuse(*owner, file, "both hold " + r.id);
      doc.results.push_back(std::move(r));
    }
  }
  doc.run.complete = merged.gaps.empty();
  return merged;
}

}  // namespace bench::detail
