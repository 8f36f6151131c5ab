#pragma once

#include "callback.hpp"

#include <bench/result.hpp>
#include <bench/state.hpp>

#include <string>
#include <utility>
#include <vector>

// Results cross into Python as the JSON that a result file holds, so the two always agree.

namespace bench::python {

/// The JSON of each result, and of the devices that they ran on.
using json_results = std::pair<std::vector<std::string>, std::string>;

json_results to_json(const std::vector<result>& results);

/// Defines the functions that print and save results.
void bind_results(nb::module_& module);

/// Defines `_core.State`.
void bind_body(nb::module_& module);
void bind_state(nb::module_& module);

/// Defines `_core.serve_referee`, which the judge runs in a candidate's process.
void bind_contestant(nb::module_& module);

/// Defines the functions behind `libbench.operators`.
void bind_steps(nb::module_& module);

/// Defines `_core.watch_collectives`.
void bind_ranks(nb::module_& module);

/// Calls a Python benchmark function with a `_core.State`, which is of no use after it returns.
void call_with_state(const callback& function, state& s, bool has_gpu);

}  // namespace bench::python
