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

/// Finds the quickest of the candidates, rehearses and checks those that may be, and then times the
/// winner afresh. Each candidate ends up rejected, or with an outcome. If `report_winner` throws,
/// that candidate is rejected too and the next takes its place.
void sample_race(const context& ctx, const candidates& all,
                 const std::function<void(candidate&)>& report_winner);

/// Whether these readings show a body to be slower than `time_ns` by more than the precision.
bool is_clearly_slower(const candidate& c, double time_ns, const settings& config);

}  // namespace bench::detail
