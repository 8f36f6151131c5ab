#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"

#include <bench/error.hpp>

#include <string>

namespace bench::detail {

/// `parse_document`, for JSON that is already parsed.
document read_document(const json_node& root);

/// Calls `read`, and puts a file's name in front of any `usage_error`.
template <class F>
auto naming_file(const std::string& name, F read) {
  try {
    return read();
  } catch (const usage_error& e) {
    throw usage_error{name + ": " + e.what()};
  }
}

}  // namespace bench::detail
