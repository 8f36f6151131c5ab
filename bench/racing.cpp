// Measures how soon a race ends and how often it is right, against measuring every configuration.
// It prints the table in docs/tuning.md. Usage: bench_racing [RACES]

#include "examples/tiled_gemm.hpp"
#include "racing_kernels.hpp"

#include <bench/measure.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using call = std::function<void(cudaStream_t)>;
using configurations = std::vector<call>;

configurations sums(float* data, int count) {
  configurations all;
  for (const int blocks : {33, 66, 132, 198, 264, 396, 528, 1056, 2112, 4224}) {
    for (int threads = 32; threads <= 1024; threads *= 2) {
      for (const int unroll : {1, 2, 4, 8}) {
        all.emplace_back([=](cudaStream_t s) {
          racing::sum(data, count, data + count, blocks, threads, unroll, s);
        });
      }
    }
  }
  return all;
}

configurations transposes(float* data, int n) {
  configurations all;
  for (unsigned i = 0; i < 240; ++i) {
    const dim3 tile{16U << i % 4, 16U << i / 4 % 3};
    const dim3 threads{16U << i / 12 % 2, 2U << i / 24 % 5};
    const auto padding = static_cast<int>(i / 120);
    all.emplace_back([=](cudaStream_t s) {
      racing::transpose(data, data + n * n, n, tile, threads, padding, s);
    });
  }
  return all;
}

configurations products(float* data, int n) {
  configurations all;
  for (const tiling& t : all_tilings()) {
    all.emplace_back(
        [=](cudaStream_t s) { tiled_gemm(t, data, data + n * n, data + 2 * n * n, n, s); });
  }
  return all;
}

template <class Action>
double seconds_for(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return bench::seconds{std::chrono::steady_clock::now() - start}.count();
}

double time_ns(const bench::result& r) {
  if (r.status != bench::status::ok) throw std::runtime_error{r.message.value_or("")};
  return r.time_ns->estimate;
}

struct outcome {
  std::size_t winner = 0;
  double reported_ns = 0;
  double ties = 0;
  double seconds = 0;
};

outcome race(const configurations& all) {
  outcome found;
  std::vector<bench::result> results;
  found.seconds = seconds_for([&] {
    results = bench::measure_case([&](bench::state& s) {
      for (std::size_t i = 0; i < all.size(); ++i) s.variant(std::to_string(i), all[i]);
      s.race();
    });
  });
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double ns = time_ns(results[i]);
    found.ties += results[i].race->outcome == bench::race_outcome::tied ? 1 : 0;
    if (results[i].race->outcome != bench::race_outcome::best) continue;
    found.winner = i;
    found.reported_ns = ns;
  }
  return found;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void report(const char* name, const configurations& all, std::size_t races) {
  std::vector<double> truth;
  const double each_s = seconds_for([&] {
    for (const call& c : all) truth.push_back(time_ns(bench::measure(c)));
  });
  std::vector<outcome> outcomes(races);
  for (outcome& o : outcomes) o = race(all);

  // Every winner, and all that came near, is measured again at length. The rest are far behind.
  const double near = 1.02 * *std::min_element(truth.begin(), truth.end()) + 150;
  bench::settings at_length;
  at_length.samples = 512;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool won =
        std::any_of(outcomes.begin(), outcomes.end(), [&](auto& o) { return o.winner == i; });
    if (won || truth[i] < near) truth[i] = time_ns(bench::measure(all[i], "cold", at_length));
  }

  const double best = *std::min_element(truth.begin(), truth.end());
  std::size_t right = 0;
  double bias = 0;
  std::vector<double> seconds;
  std::vector<double> ties;
  for (const outcome& o : outcomes) {
    right += truth[o.winner] - best <= std::max(0.01 * best, 50.0) ? 1 : 0;
    bias += (o.reported_ns - truth[o.winner]) / static_cast<double>(races);
    seconds.push_back(o.seconds);
    ties.push_back(o.ties);
  }
  std::printf("| %s | %zu | %.2f µs | %.3f s | %.2f s (%.1f×) | %zu of %zu | %+.0f ns | %.0f |\n",
              name, all.size(), best / 1e3, median(seconds), each_s, each_s / median(seconds),
              right, races, bias, median(ties));
  std::fflush(stdout);
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1e3;
}

/// The larger race has ten copies of each configuration, and so ten times the ties.
void report_scaling(const configurations& few) {
  configurations many;
  for (int copy = 0; copy < 10; ++copy) many.insert(many.end(), few.begin(), few.end());
  race({few.front()});
  const double idle = peak_megabytes();
  for (const configurations* all : {&few, static_cast<const configurations*>(&many)}) {
    const double seconds = median({race(*all).seconds, race(*all).seconds, race(*all).seconds});
    std::printf("%zu configurations: %.3f s, %.1f MB\n", all->size(), seconds,
                peak_megabytes() - idle);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::size_t races = argc > 1 ? std::max(1UL, std::stoul(argv[1])) : 100;
  constexpr std::size_t bytes = 256 << 20;
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess) throw std::runtime_error{"no GPU memory"};
  cudaMemset(memory, 0, bytes);
  auto* const data = static_cast<float*>(memory);

  report_scaling(transposes(data, 2048));
  std::puts("\n| kernel | configurations | best | race | measuring each | right | bias | ties |");
  std::puts("|---|---:|---:|---:|---:|---:|---:|---:|");
  report("sum of 1 MiB", sums(data, 1 << 18), races);
  report("transpose, 2048²", transposes(data, 2048), races);
  report("tiled GEMM, 256³", products(data, 256), races);
  report("sum of 128 MiB", sums(data, 1 << 25), races);
} catch (const std::exception& e) {
  std::fprintf(stderr, "bench_racing: %s\n", e.what());
  return 1;
}
