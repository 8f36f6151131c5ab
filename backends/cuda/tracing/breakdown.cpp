#include "cuda/tracing/trace.hpp"

#include <bench/types.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace bench::detail {
namespace {

/// The time for which at least one of some operations ran. They are added in order of their start.
class coverage {
 public:
  void add(const operation& op) {
    if (op.end <= reached_) return;
    covered_ += op.end - std::max(op.start, reached_);
    reached_ = op.end;
  }
  [[nodiscard]] double ns() const { return static_cast<double>(covered_); }

 private:
  std::uint64_t covered_ = 0;
  std::uint64_t reached_ = 0;
};

/// The names of `op`'s ranges in full, outermost first: "a", "a/b".
std::vector<std::string> full_range_names(const operation& op) {
  std::vector<std::string> names;
  for (const std::string& name : op.ranges) {
    names.push_back(names.empty() ? name : names.back() + '/' + name);
  }
  return names;
}

/// Under dependent launch a kernel starts early, and then waits for the one before it in its
/// stream. It is charged only from that one's end.
class own_time {
 public:
  double ns(const operation& op) {
    std::uint64_t& reached = reached_by_stream_[op.stream];
    if (op.end <= reached) return op.duration_ns();  // It cannot have waited for that one.
    const std::uint64_t from = std::max(op.start, std::exchange(reached, op.end));
    return static_cast<double>(op.end - from);
  }

 private:
  std::map<std::uint32_t, std::uint64_t> reached_by_stream_;
};

std::vector<operation_total> total_operations(const std::vector<operation>& call) {
  const std::vector<std::size_t> places = total_of_each(call);
  std::vector<operation_total> totals;
  own_time charged;
  double all_ns = 0;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const operation& op = call[i];
    if (places[i] == totals.size())
      totals.push_back({readable_name(op.name), op.kind, 0, 0, 0, op.shape});
    const double ns = charged.ns(op);
    ++totals[places[i]].count;
    totals[places[i]].time_ns += ns;
    all_ns += ns;
  }
  for (operation_total& total : totals) total.share = all_ns > 0 ? total.time_ns / all_ns : 0;
  return totals;
}

std::vector<range_total> total_ranges(const std::vector<operation>& call) {
  std::vector<range_total> totals;
  std::map<std::string, std::pair<std::size_t, coverage>> index;
  for (const operation& op : call) {
    for (const std::string& name : full_range_names(op)) {
      const auto [at, is_new] = index.try_emplace(name, totals.size(), coverage{});
      if (is_new) totals.push_back({name});
      auto& [position, covered] = at->second;
      covered.add(op);
      ++totals[position].count;
      totals[position].time_ns = covered.ns();
    }
  }
  return totals;
}

}  // namespace

std::string readable_name(const std::string& name) {
  // An extern "C" kernel called `f` would be demangled into `float`.
  return name.rfind("_Z", 0) == 0 ? demangle(name.c_str()) : name;
}

nanoseconds span(const std::vector<operation>& call) {
  if (call.empty()) return {};
  std::uint64_t first = call.front().start;
  std::uint64_t last = first;
  for (const operation& op : call) {
    first = std::min(first, op.start);
    last = std::max(last, op.end);
  }
  return nanoseconds{static_cast<double>(last - first)};
}

nanoseconds busy_time(const std::vector<operation>& call) {
  coverage busy;
  for (const operation& op : call) busy.add(op);
  return nanoseconds{busy.ns()};
}

std::vector<std::size_t> total_of_each(const std::vector<operation>& call) {
  const auto key_of = [](const operation& op) {
    const launch_shape s = op.shape.value_or(launch_shape{});
    return std::tuple{op.name, s.grid, s.block, s.shared_bytes, s.cluster};
  };
  std::map<decltype(key_of({})), std::size_t> known;
  std::vector<std::size_t> places;
  places.reserve(call.size());
  for (const operation& op : call) {
    places.push_back(known.try_emplace(key_of(op), known.size()).first->second);
  }
  return places;
}

void add_operators(std::vector<operation_total>& totals, const std::vector<operation>& call,
                   const std::vector<operation>& labelled) {
  std::vector<operation> both = call;
  both.insert(both.end(), labelled.begin(), labelled.end());
  const std::vector<std::size_t> places = total_of_each(both);
  std::set<std::pair<std::size_t, std::string>> named;
  for (std::size_t i = call.size(); i < both.size(); ++i) {
    if (places[i] < totals.size() && !both[i].ranges.empty() &&
        both[i].ranges[0][0] == label_mark) {
      named.emplace(places[i], both[i].ranges[0].substr(1));
    }
  }
  for (const auto& [place, name] : named) {
    auto& known = totals[place].framework_operator;
    known = known ? *known + ", " + name : name;
  }
  std::stable_sort(totals.begin(), totals.end(),
                   [](auto& a, auto& b) { return a.time_ns > b.time_ns; });
}

call_breakdown break_down(const std::vector<operation>& call, bool with_timeline) {
  call_breakdown parts;
  parts.span_ns = span(call).count();
  parts.busy_ns = busy_time(call).count();
  parts.idle_ns = parts.span_ns - parts.busy_ns;
  parts.operations = total_operations(call);
  parts.ranges = total_ranges(call);
  if (!with_timeline) return parts;

  for (const operation& op : call) {
    parts.timeline.push_back({readable_name(op.name), op.kind, op.stream,
                              static_cast<double>(op.start - call.front().start), op.duration_ns(),
                              op.ranges.empty() ? "" : full_range_names(op).back()});
  }
  return parts;
}

}  // namespace bench::detail
