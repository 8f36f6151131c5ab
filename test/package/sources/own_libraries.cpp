// A benchmark of the very libraries that libbench.a holds, under their real names.

#include <bench/bench.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace {

void round_trip(bench::state& s) {
  int read = 0;
  s.check([&] { return read == 42; });
  s.measure([&] { read = nlohmann::json::parse(fmt::format("[{}]", 42)).at(0); });
}
BENCH(round_trip).cpu();

}  // namespace
