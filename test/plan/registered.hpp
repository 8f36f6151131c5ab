#pragma once

#include "plan/registry.hpp"

#include <string>

/// Gives a test the registry to itself.
struct empty_registry {
  empty_registry() { registered = {}; }

  static bench::benchmark add(const std::string& name) {
    return bench::add(name, [](bench::state&) {});
  }

  bench::detail::registry& registered = bench::detail::global_registry();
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
