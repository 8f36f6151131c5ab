// Bodies that wait for the GPU. Run this with and without BENCH_CUPTI_LIBRARY=none to see what the
// library's own presence adds to their times.

#include "workloads.hpp"

#include <bench/bench.hpp>

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include <chrono>
#include <cstddef>

namespace {

void spin_then_wait(bench::state& s) {
  const std::chrono::microseconds time{s.axis<int>("us")};
  s.waits().measure([&](cudaStream_t stream) {
    workloads::spin(time, stream);
    cudaStreamSynchronize(stream);
  });
}
BENCH(spin_then_wait).axis("us", {10, 1000});

void thrust_reduce(bench::state& s) {
  const thrust::device_vector<int> v(s.axis<std::size_t>("n"), 1);
  s.waits().measure([&](cudaStream_t stream) {
    bench::do_not_optimize(thrust::reduce(thrust::cuda::par.on(stream), v.begin(), v.end()));
  });
}
BENCH(thrust_reduce).axis("n", {1 << 16, 1 << 26});

void thrust_scan(bench::state& s) {
  const thrust::device_vector<int> in(1 << 22, 1);
  thrust::device_vector<int> out(in.size());
  s.waits().measure([&](cudaStream_t stream) {
    thrust::inclusive_scan(thrust::cuda::par.on(stream), in.begin(), in.end(), out.begin());
  });
}
BENCH(thrust_scan);

}  // namespace
