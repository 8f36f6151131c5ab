#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

std::string lower_case(std::string_view text);

/// "unknown axis 'm'; did you mean 'n'?", followed by all the choices when there are few.
std::string unknown_name(std::string_view kind, std::string_view given,
                         const std::vector<std::string>& choices);

}  // namespace bench::detail
