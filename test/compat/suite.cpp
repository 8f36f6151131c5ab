// Benchmarks in the manner of the large nvbench suites, for the scripted machine.

#include "run/stand_in.hpp"

#include <nvbench/nvbench.cuh>

#include <cstdlib>
#include <new>

namespace {

/// A call takes this long, and half as long in a batch.
void take(nvbench::state& state, double ns) {
  state.exec([=](nvbench::launch&) {
    stand_in::now().call_ns = stand_in::now().backend == "hot" ? ns / 2 : ns;
  });
}

void report(nvbench::state& state, const std::string& name, double amount) {
  state.add_summary(name).set_float64("value", amount);
}

template <class Key>
void sweep(nvbench::state& state, nvbench::type_list<Key> /*types*/) {
  const auto keys = static_cast<std::size_t>(state.get_int64("Keys{io}"));
  if (keys >= std::size_t{1} << 40) throw std::bad_alloc{};
  if (keys == 1) return state.skip("too few keys");
  if (keys == 2) throw std::runtime_error{"a wrong answer"};
  state.add_global_memory_reads<Key>(keys);
  take(state, static_cast<double>(keys * sizeof(Key)) * state.get_float64("Share"));
}
NVBENCH_BENCH_TYPES(sweep, NVBENCH_TYPE_AXES(nvbench::type_list<nvbench::int16_t, double>))
    .set_type_axes_names({"Key{ct}"})
    .add_int64_power_of_two_axis("Keys{io}", {10, 12})
    .add_float64_axis("Share", {1.0, 0.25})
    .add_string_axis("Skew", {"1.000"});

void reads_mean(nvbench::state& state) {
  state.add_element_count(8000);
  take(state, 4000);
  const double seconds = state.get_summary("nv/cold/time/gpu/mean").get_float64("value");
  report(state, "rows per second", 8000 / seconds);
  report(state, "rate", state.get_summary("Elem/s").get_float64("value"));
  report(state, "samples", static_cast<double>(state.get_summary("Samples").get_int64("value")));
}
NVBENCH_BENCH(reads_mean);

void reads_batch(nvbench::state& state) {
  take(state, 4000);
  report(state, "seconds", state.get_summary("Batch GPU").get_float64("value"));
}
NVBENCH_BENCH(reads_batch).add_int64_axis("i", {1, 2});

void reads_host_time(nvbench::state& state) {
  take(state, 4000);
  report(state, "seconds", state.get_summary("nv/cold/time/cpu/mean").get_float64("value"));
}
NVBENCH_BENCH(reads_host_time);

void describes_itself(nvbench::state& state) { state.skip(state.get_short_description()); }
NVBENCH_BENCH(describes_itself)
    .add_int64_power_of_two_axis("n", {5})
    .add_float64_axis("f", {1.0 / 3})
    .add_string_axis("a", {"x"});

/// Reports what `main` has left in the environment of the process that measures.
void uses_pool(nvbench::state& state) {
  const char* const size = std::getenv("POOL_SIZE");
  report(state, "pool", size != nullptr ? std::stod(size) : 0);
  take(state, 1000);
}
NVBENCH_BENCH(uses_pool);

void crashes(nvbench::state& /*state*/) { std::abort(); }
NVBENCH_BENCH(crashes);

void cuda_call_fails(nvbench::state& state) {
  NVBENCH_CUDA_CALL_NOEXCEPT(cudaSuccess);
  NVBENCH_CUDA_CALL_NOEXCEPT(cudaErrorInvalidValue);
  take(state, 1000);
}
NVBENCH_BENCH(cuda_call_fails);

}  // namespace
