#pragma once

#include "model/document.hpp"

#include <set>
#include <string>

// A file may hold results from several processes, because it was merged or resumed. What differs
// among them, such as the host, is kept side by side in one label: "node1, node2".

namespace bench::detail {

/// Each label stays whole, since a tag may hold commas. One that another lists already is left out.
std::string side_by_side(std::set<std::string> labels);
software_versions side_by_side(const software_versions& a, const software_versions& b);

}  // namespace bench::detail
