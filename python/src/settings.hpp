#pragma once

#include "callback.hpp"
#include "model/format.hpp"
#include "model/names.hpp"

#include <bench/error.hpp>
#include <bench/settings.hpp>

#include <string>

namespace bench::python {

/// Defines `_core.Progress`, which a stopping rule is shown.
void bind_progress(nb::module_& module);

/// The keywords are the names of the settings table, and None leaves a setting at its default.
/// Raises TypeError for an unknown keyword or a value of the wrong type.
settings to_settings(const nb::dict& keywords, const nb::callable& describe);

/// The value of an enumeration that files spell as `name`.
template <class Enum>
Enum enum_named(const std::string& keyword, const std::string& name) {
  if (const auto named = detail::value_named<Enum>(name)) return *named;
  const std::string known = detail::joined(detail::names_of(Enum{}));
  throw usage_error{keyword + " is '" + name + "', and must be one of " + known};
}

}  // namespace bench::python
