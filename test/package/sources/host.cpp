#include <bench/bench.hpp>

#include <numeric>
#include <vector>

namespace {

template <class T>
void sum(bench::state& s) {
  const std::vector<T> values(s.axis<std::size_t>("n"), T{1});
  s.items(values.size());
  s.measure([&] { bench::do_not_optimize(std::accumulate(values.begin(), values.end(), T{})); });
}
BENCH_TYPES(sum, "T", int, double).axis("n", {100, 1000}).cpu();

}  // namespace
