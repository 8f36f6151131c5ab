#include <bench/bench.hpp>
#include <bench/mpi.hpp>

#include <vector>

void all_reduce(bench::state& s) {
  const auto count = s.axis<int>("count");
  std::vector<float> data(static_cast<std::size_t>(count));
  s.measure(
      [&] { MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
}
BENCH(all_reduce).cpu().axis("count", {1, 1 << 16});

BENCH_MPI_MAIN();
