#pragma once

#include "sample/candidate.hpp"

// A policy decides what to sample next and when to stop. Afterwards each candidate is either
// rejected, or has readings and a reason to stop.

namespace bench::detail {

/// Samples a rested GPU, or the host, until each candidate meets the settings or runs out of time.
/// `baseline` is the candidate that the others' speed-ups refer to, or null.
void sample_rested(const context& ctx, const candidates& all, const candidate* baseline);

/// Keeps the GPU busy for `load`, and samples it during the second half.
void sample_sustained(const context& ctx, const candidates& all, seconds load);

}  // namespace bench::detail
