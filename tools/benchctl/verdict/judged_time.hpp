#pragma once

#include "model/document.hpp"

namespace bench::detail {

/// Which time is judged for a body that was timed without the gate.
enum class judged_time { whole, busy };

/// For `busy`, puts the time that the GPU was busy in the place of each time that includes the
/// host's, so that whatever judges times needs no second way. A result that was timed without the
/// gate and has no such figure is left without a time.
void choose_time(document& doc, judged_time which);

/// Whether this result has a time, or had one until `choose_time` took it away.
bool was_timed(const result* r);

/// Whether two results that were both timed cannot be judged, because only one holds a busy time,
/// or because one that should hold it does not.
bool busy_time_is_missing(const result* before, const result* after);

}  // namespace bench::detail
