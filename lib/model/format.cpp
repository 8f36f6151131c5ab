#include "model/format.hpp"

namespace bench::detail {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace bench::detail
