#pragma once

#include <optional>
#include <string>

namespace bench::detail {

/// An NVIDIA tool that this process was started under.
struct attached_tool {
  std::string name;
  bool serialises;  ///< it runs each kernel to its end inside the launch
};

std::optional<attached_tool> find_attached_tool();

}  // namespace bench::detail
