#include "callback.hpp"

#include "run/runner.hpp"

#include <bench/error.hpp>

#include <nanobind/stl/string.h>

namespace bench::python {

callback::callback(nb::callable function, nb::callable describe)
    : held_{new objects{std::move(function), std::move(describe)}, [](const objects* held) {
              const nb::gil_scoped_acquire gil;
              delete held;
            }} {}

void callback::fail(const nb::python_error& raised) const {
  // Ctrl-C ends all measuring. Whether SystemExit does is for `describe` to decide.
  if (raised.matches(PyExc_KeyboardInterrupt)) detail::this_runner().cancel.request();
  throw error{nb::cast<std::string>(held_->describe(raised.value()))};
}

}  // namespace bench::python
