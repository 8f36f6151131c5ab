#include "plan/backends.hpp"

#include "plan/names.hpp"

#include <set>
#include <string>

namespace bench::detail {

namespace {

/// The built-in backends, then the user's.
std::vector<backend*> known_backends(machine& m, const registry& registered) {
  std::vector<backend*> known;
  std::set<std::string> taken{"all"};
  for (const builtin_backend& builtin : m.backends()) {
    known.push_back(builtin.instance);
    taken.insert(builtin.alias);
  }
  for (const auto& added : registered.backends) known.push_back(added.get());

  for (const backend* b : known) {
    const std::string name = b->name();
    if (name.empty() || name.find_first_of(",/= \t") != std::string::npos) {
      throw usage_error{"backend '" + name + "': a name is one word, without ',', '/' or '='"};
    }
    if (!taken.insert(lower_case(name)).second) {
      throw usage_error{"backend '" + name + "': the name is already taken"};
    }
  }
  return known;
}

}  // namespace

backend& find_backend(machine& m, const registry& registered, std::string_view name) {
  std::string wanted = lower_case(name);
  for (const builtin_backend& builtin : m.backends()) {
    if (!wanted.empty() && builtin.alias == wanted) wanted = builtin.instance->name();
  }
  std::vector<std::string> names;
  for (backend* b : known_backends(m, registered)) {
    if (lower_case(names.emplace_back(b->name())) == wanted) return *b;
  }
  throw usage_error{unknown_name("backend", name, names)};
}

}  // namespace bench::detail
