#pragma once

#include "cli/options.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// The options that nvbench's scripts pass. Only a program with nvbench benchmarks has them.
struct nvbench_options {
  bool list_benchmarks = false;
  bool list_devices = false;
  std::optional<std::string> jsonbin;

  /// Adds rules that fill this in, except where the program has its own option of that name.
  void add_rules_to(std::vector<option_rule>& rules);

  /// The document to print in place of measuring, if one was asked for. Listing the devices starts
  /// CUDA's driver, and throws `error` if there are none.
  [[nodiscard]] std::optional<std::string> listing(const registry& registered, machine& m) const;
};

}  // namespace bench::detail
