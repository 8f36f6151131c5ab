// Writes down, as each case's reason for skipping, which GPU its worker process was shown.

#include <bench/bench.hpp>

#include <cstdlib>
#include <string>

namespace {

void visible(bench::state& s) {
  const char* devices = std::getenv("CUDA_VISIBLE_DEVICES");
  s.skip(std::string{"sees <"} + (devices != nullptr ? devices : "all") + ">");
}
BENCH(visible).cpu();

}  // namespace
