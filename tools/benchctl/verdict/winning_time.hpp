#pragma once

#include "contest/ranking.hpp"

// A race's winner may differ from run to run, and its losers have no time that is fit to judge. So
// whatever follows results between runs also follows each race's winning time. That is a copy of
// the winner's result with "(best)" for each tuning axis, and it is never saved in a result file.

namespace bench::detail {

/// Appends one for each contest that has a winner, whether or not this document raced it.
void add_winning_times(document& doc, const axes_by_benchmark& tuning);
/// Adds to both runs the winning time of whatever either of them raced, and returns those axes.
axes_by_benchmark add_winning_times(document& before, document& after);
void remove_winning_times(document& doc);

bool is_winning_time(const result& r);
/// Whether `r` is in the contest that `winning_time` comes from.
bool competes_for(const result& r, const result& winning_time);

}  // namespace bench::detail
