#pragma once

#include "cuda/tracing/trace.hpp"

#include <thread>
#include <unordered_map>
#include <unordered_set>

namespace bench::detail {

/// Follows the NVTX ranges that are open, in every domain.
class open_ranges {
 public:
  /// A pushed range belongs to the calling thread, and nests within its domain.
  void push(const void* domain, std::string name);
  void pop(const void* domain);
  /// A started range belongs to the whole process.
  void start(std::uint64_t id, std::string name);
  void end(std::uint64_t id);
  void clear() { open_.clear(); }

  /// Those around the calling thread.
  [[nodiscard]] range_path current() const;

 private:
  struct range {
    std::string name;
    const void* domain;
    std::thread::id pushed_by;  ///< none for a started range
    std::uint64_t id;
  };
  std::vector<range> open_;
};

/// Tells the body's operations from the library's, and finds the ranges that launched them. It goes
/// by the id of the CUDA call or the graph node behind an operation, never by its name or its time.
class attribution {
 public:
  /// A call of the library's own, or of a thread that does not work for the body.
  void note_other_call(std::uint32_t correlation) { other_calls_.insert(correlation); }
  /// A record may bear the name of an unloaded kernel that had the same address, so the name that
  /// the driver gives at the launch takes its place.
  void note_name(std::uint32_t correlation, std::string name) {
    names_[correlation] = std::move(name);
  }
  void note_body_call(std::uint32_t correlation, range_path ranges);
  /// A captured node takes the ranges that are open at that moment.
  void note_node(std::uint64_t node, range_path ranges);
  /// Instantiating a graph clones each node under a new id, which is the one that a replay reports.
  void note_clone(std::uint64_t clone, std::uint64_t original);

  /// The body's operations, in order of their start.
  [[nodiscard]] std::vector<operation> of_body(std::vector<operation> operations) const;

 private:
  std::unordered_set<std::uint32_t> other_calls_;
  std::unordered_map<std::uint32_t, std::string> names_;
  std::unordered_map<std::uint32_t, range_path> ranges_of_call_;
  std::unordered_map<std::uint64_t, range_path> ranges_of_node_;
};

}  // namespace bench::detail
