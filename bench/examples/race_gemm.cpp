// Finds the quickest of a few hundred tilings of a matrix product.

#include "matrices.hpp"
#include "tiled_gemm.hpp"

#include <bench/bench.hpp>

namespace {

void tiled(bench::state& s) {
  const int n = s.axis<int>("n");
  const matrices m{n};
  s.flops(2.0 * n * n * n);
  s.reset([&](cudaStream_t stream) { m.clear_product(stream); });
  s.check([&] { return m.product_is_right(); });
  for (const tiling& t : all_tilings()) {
    s.variant(t.name(),
              [&, t](cudaStream_t stream) { tiled_gemm(t, m.a(), m.b(), m.c(), n, stream); });
  }
  s.race();
}
BENCH(tiled).axis("n", {256, 512, 1024});

/// The same choice, made over axes. Try: -b swept --best rows,columns --race
void swept(bench::state& s) {
  const int n = s.axis<int>("n");
  const matrices& m = s.shared<matrices>({"n"}, [&] { return matrices{n}; });
  const tiling t{16, 16, s.axis<int>("rows"), s.axis<int>("columns"), 16};
  m.clear_product(s.stream());
  s.check([&] { return m.product_is_right(); });
  s.measure([&](cudaStream_t stream) { tiled_gemm(t, m.a(), m.b(), m.c(), n, stream); });
}
BENCH(swept).axis("n", {256, 1024}).axis("rows", {4, 2, 1}).axis("columns", {4, 2, 1});

}  // namespace
