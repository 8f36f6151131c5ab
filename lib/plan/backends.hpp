#pragma once

#include "schedule/machine.hpp"

#include <bench/backend.hpp>

#include <string_view>
#include <vector>

namespace bench::detail {

/// The built-in backends, then the user's. Throws `usage_error` if two share a name.
std::vector<backend*> known_backends(machine& m);

/// The backend of that name, in any case. Throws `usage_error`, naming the nearest one.
backend& find_backend(machine& m, std::string_view name);

}  // namespace bench::detail
