#pragma once

#include "benchctl/verdict/comparison.hpp"

#include <vector>

namespace bench::detail {

/// What, other than the code, may have changed the times from one run to the other.
std::vector<warning> differences(const named_document& before, const named_document& after,
                                 const std::vector<compared_pair>& pairs);

}  // namespace bench::detail
