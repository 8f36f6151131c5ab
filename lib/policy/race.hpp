#pragma once

#include "sample/candidate.hpp"

namespace bench::detail {

/// The racing policy. It finds the quickest of the candidates, rehearses and checks those that may
/// be, and then times the winner afresh. Each candidate ends up rejected, or with an outcome. If
/// `report_winner` throws, that candidate is rejected too and the next takes its place.
void sample_race(const context& ctx, const candidates& all,
                 const std::function<void(candidate&)>& report_winner);

/// Whether these readings show a body to be slower than `time_ns` by more than the precision.
bool is_clearly_slower(const candidate& c, double time_ns, const settings& config);

}  // namespace bench::detail
