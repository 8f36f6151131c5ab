#pragma once

#include "model/document.hpp"
#include "schedule/job.hpp"
#include "schedule/subject.hpp"

#include <vector>

namespace bench::detail {

/// Warnings about how the benchmark's device code was built.
std::vector<warning> review_build(const build_flags& build, const body_profile& body,
                                  const device_info& gpu);

/// Whether a result moves its bytes faster than the device's memory can.
bool exceeds_peak(const result& r, const device_info& gpu);

}  // namespace bench::detail
