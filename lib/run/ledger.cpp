#include "run/ledger.hpp"

#include "io/text.hpp"
#include "model/failure.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "model/names.hpp"
#include "run/passes.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace bench::detail {
namespace {

std::optional<std::string> variant_of(const result& r) {
  if (r.axes.empty() || r.axes.back().name != variant_axis) return std::nullopt;
  return r.axes.back().value.text();
}

std::string case_name_of(const result& r) {
  return case_name(r.benchmark, {r.axes.begin(), r.axes.end() - (variant_of(r) ? 1 : 0)});
}

void check_same_run(const run_info& earlier, const run_info& now) {
  const auto shard = [](const run_info& run) {
    const shard_info s = run.shard.value_or(shard_info{});
    return format("{}/{}", s.index, s.count);
  };
  if (earlier.plan != now.plan) throw usage_error{"it has other cases, backends or settings"};
  if (shard(earlier) != shard(now)) throw usage_error{"it was run with --shard " + shard(earlier)};
  if (earlier.repeat != now.repeat) {
    throw usage_error{format("it was run with --repeat {}", earlier.repeat)};
  }
  for (const auto& [key, value] : now.tags) {
    const auto old = earlier.tags.find(valid_utf8(key));
    if (old == earlier.tags.end() || old->second == valid_utf8(value)) continue;
    throw usage_error{
        format("its results have the tag {0}={1}, not {0}={2}; for a new run, leave "
               "--resume out or name another file",
               key, old->second, value)};
  }
}

/// Release 1.0.0 saved a case's variants one by one, so it may have stopped between two of them.
bool may_lack_variants(const document& doc) {
  return doc.run.library_version == "1.0.0" && !doc.run.complete && !doc.results.empty() &&
         variant_of(doc.results.back()) && passes_of(doc.results.back()) == 1;
}

std::string why_no_time(const result& earlier, const result* latest) {
  const std::string context = "after " + count_of(passes_of(earlier), "good run");
  if (latest == nullptr) return context + ", the benchmark left this variant out";
  return format("{}, {}: {}", context, name_of(latest->status), latest->message.value_or(""));
}

}  // namespace

void ledger::resume(document earlier, const plan& selected) {
  check_same_run(earlier.run, doc_.run);
  doc_.run.started = earlier.run.started;
  doc_.run.wall_s = earlier.run.wall_s;
  doc_.run.cuda_startup_s = earlier.run.cuda_startup_s;
  doc_.run.tags.merge(earlier.run.tags);
  doc_.devices = std::move(earlier.devices);

  std::unordered_map<std::string, std::size_t> cases;
  for (std::size_t i = 0; i < selected.size(); ++i) cases.emplace(valid_utf8(selected.name(i)), i);
  const auto slot_of = [&](const result& r) {
    if (const auto found = cases.find(case_name_of(r)); found != cases.end()) {
      const auto& backends = selected.entry(found->second).backends;
      for (std::size_t i = 0; i < backends.size(); ++i) {
        if (backends[i]->name() == r.backend) return slot{found->second, r.device, i};
      }
    }
    throw usage_error{format("it holds '{}', which is not in this run", r.id)};
  };

  std::map<slot, std::vector<result*>> found;
  for (result& r : earlier.results) found[slot_of(r)].push_back(&r);
  if (may_lack_variants(earlier)) found.erase(slot_of(earlier.results.back()));
  for (const auto& [s, results] : found) {
    const auto failed = [](const result* r) { return r->status == status::failed; };
    if (std::any_of(results.begin(), results.end(), failed)) continue;
    for (result* r : results) put(s, std::move(*r));
  }
}

bool ledger::wants(const slot& s, std::size_t pass) const {
  const auto found = slots_.find(s);
  if (found == slots_.end()) return pass == 0;
  return std::any_of(found->second.begin(), found->second.end(), [&](std::size_t i) {
    return doc_.results[i].status == status::ok && passes_of(doc_.results[i]) == pass;
  });
}

result& ledger::edit(std::size_t index) {
  first_change_ = std::min(index, first_change_.value_or(index));
  return doc_.results[index];
}

void ledger::put(const slot& s, result r) {
  auto& indices = slots_[s];
  auto place = std::find_if(indices.begin(), indices.end(),
                            [&](std::size_t i) { return doc_.results[i].id == r.id; });
  if (place == indices.end()) {
    place = indices.insert(place, doc_.results.size());
    doc_.results.emplace_back();
  }
  edit(*place) = std::move(r);
}

bool ledger::has_time(const slot& s) const {
  const auto found = slots_.find(s);
  return found != slots_.end() &&
         std::any_of(found->second.begin(), found->second.end(),
                     [&](std::size_t i) { return doc_.results[i].status == status::ok; });
}

void ledger::amend_timed(const slot& s, const std::function<void(result&)>& change) {
  for (const std::size_t i : slots_.at(s)) {
    if (doc_.results[i].status == status::ok) change(edit(i));
  }
}

void ledger::add_later_pass(const slot& s, const std::vector<result>& results) {
  const auto find = [&](auto matches) {
    const auto found = std::find_if(results.begin(), results.end(), matches);
    return found == results.end() ? nullptr : &*found;
  };
  const auto& indices = slots_.at(s);
  for (const std::size_t i : indices) {
    result& total = edit(i);
    if (total.status != status::ok) continue;
    const result* latest = find([&](const result& r) { return r.id == total.id; });
    if (latest == nullptr) latest = find([](const result& r) { return r.status != status::ok; });
    if (latest != nullptr && latest->status == status::ok) {
      add_pass(total, *latest);
    } else {
      const auto cause = latest && latest->cause ? *latest->cause : failure_cause::benchmark;
      reject(total, failed(cause, why_no_time(total, latest)));
    }
  }
  for (const std::size_t i : indices) {
    result& variant = doc_.results[i];
    for (const std::size_t j : indices) {
      const result& other = doc_.results[j];
      if (variant.speedup && variant_of(other) == variant.speedup->baseline) {
        update_speedup(variant, other);
      }
    }
  }
}

void ledger::add_device(const device_info& device) {
  auto& devices = doc_.devices;
  const auto place = std::find_if(devices.begin(), devices.end(),
                                  [&](const device_info& d) { return d.id >= device.id; });
  if (place == devices.end() || place->id != device.id) {
    devices.insert(place, device);
  } else if (place->name != device.name) {
    throw usage_error{format("cannot resume: device {} was '{}' and is now '{}'", device.id,
                             place->name, device.name)};
  }
}

std::optional<std::size_t> ledger::take_changes() {
  return std::exchange(first_change_, std::nullopt);
}

document ledger::close() && {
  std::vector<std::size_t> place(doc_.results.size());
  std::size_t next = 0;
  for (const auto& entry : slots_) {
    for (const std::size_t i : entry.second) place[i] = next++;
  }
  // In place, since the results may be most of the process's memory.
  for (std::size_t i = 0; i < place.size(); ++i) {
    while (place[i] != i) {
      std::swap(doc_.results[i], doc_.results[place[i]]);
      std::swap(place[i], place[place[i]]);
    }
  }
  return std::move(doc_);
}

}  // namespace bench::detail
