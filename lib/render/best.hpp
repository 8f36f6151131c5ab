#pragma once

#include "contest/ranking.hpp"
#include "render/page.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace bench::detail {

/// The best of a contest and all its ties, and then the next quickest until there are `top`.
std::vector<placing> shortlist(const contest& c, std::size_t top);

/// "3.010 µs", or "~3.010 µs" if the time is rough.
std::string time_text(const result& timed);
inline constexpr const char* rough_time_note =
    "A time after ~ is rough: a race gave up on that result early, and may not have checked it.";

/// Each contest's shortlist, and notes on the results that could not win. `device_labels` has one
/// for each contest. The title lists `axes`, and then any other tuning axes.
section winners_section(const std::vector<contest>& contests, std::size_t top,
                        const std::vector<std::string>& device_labels,
                        std::vector<std::string> axes = {});

}  // namespace bench::detail
