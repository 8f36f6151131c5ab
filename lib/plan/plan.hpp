#pragma once

#include "case/job.hpp"
#include "model/document.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// An axis's values, made on demand so that a range can be counted without being expanded.
struct value_sequence {
  std::size_t size = 0;
  std::function<value(std::size_t)> at;
};

struct device_choice {
  bool all = false;
  std::vector<int> ids{0};  ///< unless `all`
};

/// A benchmark as the command line configured it.
struct plan_entry {
  const definition* benchmark = nullptr;
  std::vector<value_sequence> axes;  ///< one for each of the benchmark's; zipped ones equally long
  bench::settings settings;
  std::vector<backend*> backends;
  device_choice devices;  ///< meaningless for a `.cpu()` benchmark
};

/// An entry with the benchmark's own axes and settings, and no backend yet.
plan_entry entry_for(const definition& benchmark);

/// The cases of one run, in order. Each takes eight bytes until it is asked for.
class plan {
 public:
  /// Given the benchmark's name and the case's.
  using filter = std::function<bool(const std::string&, const std::string&)>;

  /// A case selected twice in the same way is kept once. Throws `usage_error` for more than
  /// `max_cases`, or if two different cases would share an id.
  explicit plan(std::vector<plan_entry> entries, const filter& keep = {}, shard_info shard = {});

  /// The number of cases in this shard.
  [[nodiscard]] std::size_t size() const { return cases_.size(); }
  [[nodiscard]] std::size_t unsharded_size() const { return unsharded_size_; }
  /// Covers the cases, backends and settings of all shards. Devices are left out, so that each
  /// shard may have its own.
  [[nodiscard]] const std::string& digest() const { return digest_; }
  /// The digest of a run with `--race`, whose results depend on the tuning axes too.
  [[nodiscard]] std::string race_digest(std::vector<std::string> tuning) const;
  [[nodiscard]] const machine_needs& needs() const { return needs_; }

  [[nodiscard]] const plan_entry& entry(std::size_t index) const;
  [[nodiscard]] std::string name(std::size_t index) const { return name(cases_[index]); }
  [[nodiscard]] std::vector<axis_value> axes(std::size_t index) const {
    return axes(cases_[index]);
  }
  /// The job has those of the entry's backends whose positions are listed.
  [[nodiscard]] job make_job(std::size_t index, std::optional<int> device,
                             const std::vector<std::size_t>& backends) const;

 private:
  struct case_ref {
    std::uint32_t entry;
    std::uint32_t combination;
  };

  [[nodiscard]] std::vector<axis_value> axes(case_ref c) const;
  [[nodiscard]] std::string name(case_ref c) const;
  void check_size() const;
  void check_same(case_ref first, case_ref second) const;

  std::vector<plan_entry> entries_;
  std::vector<std::vector<std::vector<std::size_t>>> dimensions_;  ///< of each entry
  std::vector<case_ref> cases_;
  std::size_t unsharded_size_ = 0;
  std::string digest_;
  machine_needs needs_;
};

}  // namespace bench::detail
