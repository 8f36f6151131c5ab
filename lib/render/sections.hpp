#pragma once

#include "contest/ranking.hpp"
#include "model/document.hpp"
#include "render/page.hpp"

#include <cstddef>
#include <string>
#include <vector>

// What the table of results is followed by. A section with nothing to show is empty.

namespace bench::detail {

section breakdown_section(const document& doc);
/// A row for each result, in as many tables as it takes to keep them narrow.
std::vector<section> counter_sections(const document& doc);
section finding_section(const document& doc);

/// Why a result that declares work has no limit, or is quicker than its limit.
std::vector<note> limit_notes(const document& doc);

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
