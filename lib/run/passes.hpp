#pragma once

#include <bench/result.hpp>

#include <cstddef>
#include <vector>

namespace bench::detail {

/// How many processes' estimates a result rests on.
std::size_t passes_of(const result& r);

/// Folds one more process's `ok` result into the `ok` result of those before it. The estimate
/// becomes the mean of the passes' estimates, and the interval comes from their spread.
///
/// A variant that was not beaten in some pass of a race is at least tied, and rests only on such
/// passes, because the time of a beaten one is rough. Only the first pass names the best.
void add_pass(result& total, const result& pass);

/// If the best of a race is no longer among these `ok` results, the strongest tied one succeeds it.
void keep_one_best(const std::vector<result*>& variants);

/// Rebuilds each speed-up from the variant's passes and its baseline's, if that is among these.
void update_speedups(const std::vector<result*>& results);

}  // namespace bench::detail
