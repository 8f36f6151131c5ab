#pragma once

#include "plan/registry.hpp"
#include "platform/machine.hpp"

#include <string_view>

namespace bench::detail {

/// The built-in or registered backend of that name, in any case. Throws `usage_error` if there is
/// none, naming the nearest, or if two backends share a name.
backend& find_backend(machine& m, const registry& registered, std::string_view name);

}  // namespace bench::detail
