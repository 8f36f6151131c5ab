// An MPI program on the stand-in machine, whose benchmarks go wrong on one rank.

#include "../run/stand_in.hpp"

#include <bench/bench.hpp>
#include <bench/mpi.hpp>
#include <bench/result.hpp>

#include <cstdio>
#include <stdexcept>

namespace {

int rank() {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

/// Every rank must have made as many calls.
void count_call(int& calls) {
  int most = ++calls;
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (most != calls) throw std::runtime_error{"out of step"};
}

void on_gpu(bench::state& s) {
  stand_in::now().call_ns = 1000 + 500 * rank();
  int calls = 0;
  s.measure([&](cudaStream_t /*stream*/) { count_call(calls); });
  std::printf("rank %d: device %d, %d calls, %.0f ns\n", rank(), s.device(), calls,
              s.results().at(0).time_ns.value().estimate);
}
BENCH(on_gpu);

void goes_wrong(bench::state& s) {
  const auto when = rank() == s.axis<int>("rank") ? s.axis<std::string>("when") : "never";
  const auto fail_if = [&](const char* now) {
    if (when == now) throw std::runtime_error{"planted"};
  };
  fail_if("set-up");
  if (when == "skip") return s.skip("planted");
  int calls = 0;
  s.check([&] { return when != "check"; });
  s.measure([&] {
    if (calls == 3) fail_if("before-collective");
    count_call(calls);
    if (calls == 1) fail_if("first-call");
  });
  fail_if("afterwards");
}
BENCH(goes_wrong)
    .cpu()
    .axis("rank", {0, 1})
    .axis("when", {"set-up", "skip", "first-call", "check", "afterwards", "nowhere"});

}  // namespace

BENCH_MPI_MAIN();
