// Bodies that change their input, and Thrust's temporaries.

#include <bench/bench.hpp>
#include <bench/thrust.cuh>

#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

namespace {

using keys_t = thrust::device_vector<unsigned>;

struct scramble {
  __host__ __device__ unsigned operator()(unsigned i) const {
    i *= 0x9e3779b1;
    return (i ^ i >> 15) * 0x85ebca6b;
  }
};

keys_t scrambled(std::size_t n) {
  keys_t keys(n);
  thrust::tabulate(keys.begin(), keys.end(), scramble{});
  return keys;
}

void sort_reset(bench::state& s) {
  const keys_t original = scrambled(1 << 20);
  keys_t keys = original;
  s.reset([&] { keys = original; });
  s.check([&] { return thrust::is_sorted(keys.begin(), keys.end()); });
  s.measure([&](cudaStream_t stream) {
    thrust::sort(bench::thrust_policy(s, stream), keys.begin(), keys.end());
  });
}
BENCH(sort_reset);

void sort_fresh_copy(bench::state& s) {
  const keys_t original = scrambled(1 << 20);
  s.measure([&](cudaStream_t stream, bench::timer& timer) {
    keys_t keys = original;
    timer.start();
    thrust::sort(bench::thrust_policy(s, stream), keys.begin(), keys.end());
    timer.stop();
  });
}
BENCH(sort_fresh_copy);

template <class Policy>
void run_pipeline(Policy policy, keys_t& keys) {
  thrust::tabulate(policy, keys.begin(), keys.end(), scramble{});
  thrust::sort(policy, keys.begin(), keys.end());
  thrust::inclusive_scan(policy, keys.begin(), keys.end(), keys.begin());
}

void pipeline(bench::state& s) {
  keys_t keys(s.axis<std::size_t>("n"));
  s.items(keys.size());
  s.variant("default",
            [&](cudaStream_t stream) { run_pipeline(thrust::cuda::par.on(stream), keys); });
  s.variant("cached",
            [&](cudaStream_t stream) { run_pipeline(bench::thrust_policy(s, stream), keys); });
  s.measure();
}
BENCH(pipeline).axis("n", {1 << 16, 1 << 22});

}  // namespace
