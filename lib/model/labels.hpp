#pragma once

#include "model/document.hpp"

// A file may hold results from several processes, because it was merged or resumed. What differs
// among them, such as the host, is kept side by side in one label: "node1, node2".

namespace bench::detail {

/// Either label may be empty, or a list already. The values come out sorted, and once each.
std::string side_by_side(const std::string& a, const std::string& b);
software_versions side_by_side(const software_versions& a, const software_versions& b);

}  // namespace bench::detail
