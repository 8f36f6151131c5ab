#pragma once

#include "model/document.hpp"
#include "render/page.hpp"

// What the table of results is followed by. A section with nothing to show is empty.

namespace bench::detail {

section breakdown_section(const document& doc);
/// A row for each result, in as many tables as it takes to keep them narrow.
std::vector<section> counter_sections(const document& doc);
section finding_section(const document& doc);

/// Why a result that declares work has no limit, or is quicker than its limit.
std::vector<note> limit_notes(const document& doc);

/// A long kernel name loses what its brackets hold, and then its outer scopes.
std::string short_name(const std::string& name);

}  // namespace bench::detail
