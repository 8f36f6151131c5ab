#pragma once

#include "../results/examples.hpp"
#include "stats/estimate.hpp"

#include <string>
#include <utility>
#include <vector>

namespace bench::test {

/// A gated call of one kernel, with a pass for each time if there are several.
inline result kernel(std::vector<double> passes_ns, std::string name = "b") {
  result r = timed_result(std::move(name), detail::mean_of(passes_ns).value);
  if (passes_ns.size() > 1) r.passes_ns = std::move(passes_ns);
  r.gated = true;
  r.operation_count = 1;
  return r;
}

/// 64 calls of 20 µs, every eighth of which takes `slow_ns` instead.
inline result with_slow_calls(double slow_ns, std::size_t first_slow = 0) {
  result r = kernel({20e3});
  r.samples_ns.assign(r.sample_count = 64, 20e3);
  for (std::size_t i = first_slow; i < r.sample_count; i += 8) r.samples_ns[i] = slow_ns;
  r.time_ns = detail::summarize(r.samples_ns);
  r.warnings = {{"slow-calls", "some calls are slow"}};
  return r;
}

}  // namespace bench::test
