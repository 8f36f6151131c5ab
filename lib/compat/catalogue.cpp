#include "compat/catalogue.hpp"

#include <utility>

namespace bench::detail {
namespace {

nvbench_catalogue& entries() {
  static nvbench_catalogue only;
  return only;
}

}  // namespace

const nvbench_catalogue& this_catalogue() { return entries(); }

void compat::note_benchmark(const std::string& name, std::map<std::string, axis_notes> axes) {
  entries().benchmarks[name] = std::move(axes);
}

void compat::note_criterion(const std::string& name, function<stopping_rule()> make) {
  entries().criteria[name] = std::move(make);
}

}  // namespace bench::detail
