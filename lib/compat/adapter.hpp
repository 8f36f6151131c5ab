#pragma once

#include "render/nvbench_json.hpp"

#include <bench/detail/compat.hpp>

#include <map>
#include <string>

namespace bench::detail {

/// What the adapter has registered that the registry has no place for.
struct nvbench_catalogue {
  nvbench_notes benchmarks;
  std::map<std::string, function<compat::stopping_rule()>> criteria;
};

nvbench_catalogue& this_catalogue();

}  // namespace bench::detail
