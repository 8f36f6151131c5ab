#pragma once

#include "callback.hpp"

#include <bench/ranks.hpp>

#include <memory>

namespace bench::python {

/// Carries messages by a `Ranks` of libbench._ranks, and closes that in the end. None gives null.
std::shared_ptr<transport> make_transport(const nb::object& ranks);

}  // namespace bench::python
