#pragma once

#include <bench/result.hpp>

#include <cstddef>

namespace bench::detail {

/// How many processes' estimates a result rests on.
std::size_t passes_of(const result& r);

/// Folds one more process's `ok` result into the `ok` result of those before it. The estimate
/// becomes the mean of the passes' estimates, and the interval comes from their spread.
void add_pass(result& total, const result& pass);

/// Rebuilds a variant's speed-up from its passes and the baseline's.
void update_speedup(result& variant, const result& baseline);

}  // namespace bench::detail
