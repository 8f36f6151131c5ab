#pragma once

#include "callback.hpp"

#include <bench/state.hpp>

namespace bench::python {

/// Defines `_core.State`.
void bind_state(nb::module_& module);

/// Calls a Python benchmark function with a `_core.State`, which is of no use after it returns.
void call_with_state(const callback& function, state& s, bool has_gpu);

}  // namespace bench::python
