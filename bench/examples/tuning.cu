// Type axes, zipped axes, a check and a metric. Try: -b fill --best block

#include <bench/bench.hpp>

#include <thrust/count.h>
#include <thrust/device_vector.h>

namespace {

enum class store { cached, streaming };

template <class T, store Store>
__global__ void fill_kernel(T* out, std::size_t n) {
  const auto i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) Store == store::streaming ? __stcs(out + i, T{1}) : __stcg(out + i, T{1});
}

template <class T, class Store>
void fill(bench::state& s) {
  const auto n = s.axis<std::size_t>("rows") * s.axis<std::size_t>("columns");
  const auto block = s.axis<unsigned>("block");
  if (block > n) return s.skip("the block is larger than the data");

  thrust::device_vector<T> v(n);
  const auto blocks = (n + block - 1) / block;
  s.bytes(0, n * sizeof(T)).metric("blocks", blocks);
  s.check([&] { return std::size_t(thrust::count(v.begin(), v.end(), T{1})) == n; });
  s.measure([&](cudaStream_t stream) {
    fill_kernel<T, Store::value><<<blocks, block, 0, stream>>>(v.data().get(), n);
  });
}
BENCH_TYPE_PRODUCT(fill, bench::types<float, double>{"T"},
                   bench::constants<store::cached, store::streaming>{"store"})
    .axis("rows", {16, 8192})
    .axis("columns", {16, 4096})
    .zip({"rows", "columns"})
    .axis("block", bench::powers_of_two(7, 9))
    .precision(1);

}  // namespace
