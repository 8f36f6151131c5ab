#pragma once

#include "run/runner.hpp"

#include <string>

/// Gives a test the registry to itself.
struct empty_registry {
  empty_registry() { bench::detail::this_runner().clear_registry(); }

  static bench::benchmark add(const std::string& name) {
    return bench::add(name, [](bench::state&) {});
  }

  const bench::detail::registry& registered = bench::detail::this_runner().registered();
};

/// The message of the usage error that `action` throws.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const bench::usage_error& e) {
    return e.what();
  }
  return "(accepted)";
}
