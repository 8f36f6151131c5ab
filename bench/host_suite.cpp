// Host benchmarks, which run on any machine.

#include <bench/bench.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace {

std::vector<std::uint32_t> random_keys(std::size_t n) {
  std::vector<std::uint32_t> keys(n);
  std::generate(keys.begin(), keys.end(), std::mt19937{1});
  return keys;
}

void cpu_sum(bench::state& s) {
  const auto n = s.axis<std::size_t>("n");
  const auto keys = random_keys(n);
  s.items(n).bytes(n * sizeof(keys[0]));
  s.measure([&] { bench::do_not_optimize(std::accumulate(keys.begin(), keys.end(), 0U)); });
}
BENCH(cpu_sum)
    .cpu()

    .axis("n", bench::powers_of_two(10, 18, 4));

void cpu_sort(bench::state& s) {
  const auto original = random_keys(s.axis<std::size_t>("n"));
  auto keys = original;
  s.items(keys.size());
  s.reset([&] { keys = original; });
  s.check([&] { return std::is_sorted(keys.begin(), keys.end()); });
  s.measure([&] { std::sort(keys.begin(), keys.end()); });
}
BENCH(cpu_sort).cpu().axis("n", {1 << 10, 1 << 14});

}  // namespace
