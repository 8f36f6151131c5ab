#include "benchctl/verdict/comparison.hpp"

#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

namespace bench::detail {
namespace {

/// A case that ends before it has added its variants gives a single result, with no variant's name.
/// That result stands for each variant that the case had, since the new side has not left them out.
void pair_variants_with_ended_cases(std::vector<compared_pair>& pairs, const document& before,
                                    const document& after) {
  std::unordered_map<std::string, const result*> ended;
  for (const compared_pair& pair : pairs) {
    if (pair.before == nullptr && !has_time(pair.after)) {
      ended.emplace(match_key(*pair.after, after), pair.after);
    }
  }
  std::unordered_set<const result*> paired;
  for (compared_pair& pair : pairs) {
    if (ended.empty() || pair.after != nullptr || is_beaten(*pair.before)) continue;
    result whole = *pair.before;
    whole.axes = case_axes(whole);
    const auto found = ended.find(match_key(whole, before));
    if (found != ended.end()) paired.insert(pair.after = found->second);
  }
  remove_where(pairs, [&](const compared_pair& pair) {
    return pair.before == nullptr && paired.count(pair.after) != 0;
  });
}

/// Whether a result has a time, or had one until `choose_time` found no busy time to put there.
bool was_timed(const result* r) {
  return has_time(r) ||
         (r != nullptr && r->time_kind == time_kind::busy && r->status == status::unsupported);
}

/// Whether two results that were both timed cannot be judged, because only one holds a busy time,
/// or because one that should hold it does not.
bool busy_time_is_missing(const result* before, const result* after) {
  if (!was_timed(before) || !was_timed(after)) return false;
  if (!has_time(before) || !has_time(after)) return true;
  return !before->gated && !after->gated &&
         (before->time_kind == time_kind::busy) != (after->time_kind == time_kind::busy);
}

}  // namespace

// Several cards of one model share a key, so results on the same ordinal are paired first.
std::vector<compared_pair> pair_up(const document& before, const document& after) {
  auto pairs = mapped(after.results, [](const result& r) { return compared_pair{nullptr, &r}; });

  std::vector<bool> taken(before.results.size());
  for (const bool same_ordinal : {true, false}) {
    const auto key = [&](const result& r, const document& doc) {
      return match_key(r, doc) + (same_ordinal ? std::to_string(r.device.value_or(-1)) : "");
    };
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;  // the first is at the back
    for (std::size_t i = taken.size(); i-- > 0;) {
      if (!taken[i]) waiting[key(before.results[i], before)].push_back(i);
    }
    for (compared_pair& pair : pairs) {
      if (pair.before != nullptr) continue;
      auto& candidates = waiting[key(*pair.after, after)];
      if (candidates.empty()) continue;
      pair.before = &before.results[candidates.back()];
      taken[candidates.back()] = true;
      candidates.pop_back();
    }
  }
  for (std::size_t i = 0; i < taken.size(); ++i) {
    if (!taken[i]) pairs.push_back({&before.results[i]});
  }
  pair_variants_with_ended_cases(pairs, before, after);
  return pairs;
}

std::string_view name_of(verdict v) {
  constexpr std::array<std::string_view, 8> names{"faster", "slower", "same",    "unclear",
                                                  "lost",   "added",  "untimed", "beaten"};
  return names.at(static_cast<std::size_t>(v));
}

std::string match_key(const result& r, const document& doc) {
  const auto part = [](const std::string& text) { return format("{}:{}", text.size(), text); };
  auto axes = mapped(r.axes, [&](const axis_value& axis) {
    const auto& [name, v] = axis;
    // Numbers go through double, as they do in the tools that re-save a file.
    return part(name) + part((v.type() == value::kind::text ? v : v.floating()).text());
  });
  std::sort(axes.begin(), axes.end());
  const device_info* device = device_of(r, doc.devices);
  return part(r.benchmark) + part(r.backend) + part(device ? device->name : "") + joined(axes, "");
}

void summarize(comparison& c, const compare_options& options) {
  c.matched = c.judged = c.regressed = c.inconclusive = false;
  for (const compared_pair& pair : c.pairs) {
    const bool excused = options.allow_subset && pair.after == nullptr;
    c.regressed |= pair.verdict == verdict::slower || (pair.verdict == verdict::lost && !excused);
    c.inconclusive |= pair.suspect;
    c.matched |= pair.before != nullptr && pair.after != nullptr;
    c.judged |= pair.ratio.has_value();
  }
  c.inconclusive |= !c.judged && !c.regressed;
}

comparison compare(const named_document& before, const named_document& after,
                   const compare_options& options) {
  comparison c;
  c.pairs = pair_up(before.content, after.content);
  for (compared_pair& pair : c.pairs) {
    if (was_beaten(pair.before) || was_beaten(pair.after)) {
      pair.verdict = verdict::beaten;
    } else if (busy_time_is_missing(pair.before, pair.after)) {
      pair.lacks_busy_time = true;
      pair.suspect = true;
    } else if (was_timed(pair.before) != was_timed(pair.after)) {
      pair.verdict = was_timed(pair.before) ? verdict::lost : verdict::added;
    }
  }
  const std::vector<warning> noise = judge(c.pairs, options.threshold_percent);
  c.warnings = differences(before, after, c.pairs);
  c.warnings.insert(c.warnings.end(), noise.begin(), noise.end());
  summarize(c, options);
  return c;
}

}  // namespace bench::detail
