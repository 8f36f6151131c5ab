#pragma once

#include "model/document.hpp"

namespace bench::detail {

/// Which time is judged for a body that was timed without the gate.
enum class judged_time { whole, busy };

/// For `busy`, puts the time that the GPU was busy in the place of each time that includes the
/// host's, so that whatever judges times needs no second way. A result that was timed without the
/// gate and has no such figure is left without a time.
void choose_time(document& doc, judged_time which);

}  // namespace bench::detail
