#include "cuda/tracing/attribution.hpp"

#include <algorithm>

namespace bench::detail {

void open_ranges::push(const void* domain, std::string name) {
  open_.push_back({std::move(name), domain, std::this_thread::get_id(), 0});
}

void open_ranges::pop(const void* domain) {
  const auto innermost = std::find_if(open_.rbegin(), open_.rend(), [&](const range& r) {
    return r.domain == domain && r.pushed_by == std::this_thread::get_id();
  });
  if (innermost != open_.rend()) open_.erase(std::next(innermost).base());
}

void open_ranges::start(std::uint64_t id, std::string name) {
  open_.push_back({std::move(name), nullptr, {}, id});
}

void open_ranges::end(std::uint64_t id) {
  const auto started = std::find_if(open_.begin(), open_.end(), [&](const range& r) {
    return r.pushed_by == std::thread::id{} && r.id == id;
  });
  if (started != open_.end()) open_.erase(started);
}

range_path open_ranges::current() const {
  range_path path;
  for (const range& r : open_) {
    if (r.pushed_by == std::thread::id{} || r.pushed_by == std::this_thread::get_id()) {
      path.push_back(r.name);
    }
  }
  return path;
}

void attribution::note_body_call(std::uint32_t correlation, range_path ranges) {
  if (!ranges.empty()) ranges_of_call_.try_emplace(correlation, std::move(ranges));
}

void attribution::note_node(std::uint64_t node, range_path ranges) {
  if (node != 0) ranges_of_node_[node] = std::move(ranges);
}

void attribution::note_clone(std::uint64_t clone, std::uint64_t original) {
  if (const auto from = ranges_of_node_.find(original); from != ranges_of_node_.end()) {
    note_node(clone, from->second);
  }
}

std::vector<operation> attribution::of_body(std::vector<operation> operations) const {
  std::sort(operations.begin(), operations.end(),
            [](const operation& a, const operation& b) { return a.start < b.start; });
  std::vector<operation> body;
  for (operation& op : operations) {
    // A graph's correlation id can be wrong after tracing has been restarted. The library traces no
    // graph of its own, so a node is always the body's.
    if (op.graph_node == 0) {
      if (other_calls_.count(op.correlation) != 0) continue;
      const auto name = names_.find(op.correlation);
      if (name != names_.end() && op.kind == operation_kind::kernel) op.name = name->second;
    }
    if (const auto node = ranges_of_node_.find(op.graph_node); node != ranges_of_node_.end()) {
      op.ranges = node->second;
    } else if (const auto call = ranges_of_call_.find(op.correlation);
               call != ranges_of_call_.end()) {
      op.ranges = call->second;
    }
    body.push_back(std::move(op));
  }
  return body;
}

}  // namespace bench::detail
