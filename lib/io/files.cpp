#include "io/files.hpp"

#include "io/destination.hpp"

#include <bench/error.hpp>

namespace bench::detail {

void check_writable(const std::string& path) {
  try {
    destination{path}.check();
  } catch (const error& e) {
    throw usage_error{e.what()};
  }
}

void write_file(const std::string& path, std::string_view text) { destination{path}.write(text); }

}  // namespace bench::detail
