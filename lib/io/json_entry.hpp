#pragma once

#include "io/json_node.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

namespace bench::detail {

/// One value of parsed JSON. A tree is a vector of these in the order of the text, so an array or
/// object is followed directly by all that it contains. That needs few allocations, which makes
/// it several times as quick to build as nlohmann's own tree.
struct json_entry {
  struct array {};
  struct object {};

  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, array,
               object>
      content;
  std::string key;              ///< in the object that holds it
  std::size_t position = 0;     ///< in the array that holds it
  std::size_t from_parent = 0;  ///< how many entries back its array or object is; 0 for the root
  std::size_t extent = 1;       ///< how many entries it fills, with all that it contains

  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(content);
  }
};

}  // namespace bench::detail
