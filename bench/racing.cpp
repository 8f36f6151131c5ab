// Measures how soon a race ends and how often it is right, against measuring every configuration.
// docs/performance.md sums up its tables.
//
// Usage: bench_racing [RACES]            races real kernels
//        bench_racing uneven [SECONDS]   races an uneven best variant against steady ones

#include "examples/tiled_gemm.hpp"
#include "racing_kernels.hpp"

#include <bench/measure.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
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

double time_at_length(const call& body, std::size_t samples) {
  bench::settings how;
  how.samples = samples;
  how.timeout = bench::seconds{2};
  return time_ns(bench::measure(body, "cold", how));
}

struct outcome {
  std::size_t winner = 0;
  double reported_ns = 0;
  double ties = 0;
  double seconds = 0;
};

outcome race(const configurations& all, const bench::settings& how = {}) {
  outcome found;
  std::vector<bench::result> results;
  found.seconds = seconds_for([&] {
    const auto benchmark = [&](bench::state& s) {
      for (std::size_t i = 0; i < all.size(); ++i) s.variant(std::to_string(i), all[i]);
      s.race();
    };
    results = bench::measure_case(benchmark, "cold", how);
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
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool won =
        std::any_of(outcomes.begin(), outcomes.end(), [&](auto& o) { return o.winner == i; });
    if (won || truth[i] < near) truth[i] = time_at_length(all[i], 512);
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

call spinning(double cycles) {
  return [=](cudaStream_t s) { racing::spin(static_cast<int>(cycles), s); };
}

/// Races `best` against steady spins that are 3 to 5% slower, again and again for `seconds`.
void count_errors(const char* name, const call& best, std::size_t variants, double seconds) {
  const double best_ns = time_at_length(best, 4096);
  const double short_ns = time_at_length(spinning(5'000), 256);
  const double cycles_per_ns = 15'000 / (time_at_length(spinning(20'000), 256) - short_ns);
  configurations rivals;
  for (std::size_t i = 0; i + 1 < variants; ++i) {
    const double factor = 1.03 + 0.02 * static_cast<double>(i) / static_cast<double>(variants - 2);
    rivals.push_back(spinning(5'000 + (factor * best_ns - short_ns) * cycles_per_ns));
  }
  const double nearest_ns = time_at_length(rivals.front(), 512);

  bench::settings how;
  how.samples = 16;  // The winner's own time is of no interest, and the race ignores this.
  std::size_t wrong = 0;
  std::vector<double> taken;
  for (double spent = 0; spent < seconds; spent += taken.back()) {
    const std::size_t place = 7 * taken.size() % variants;
    configurations all = rivals;
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(place), best);
    const outcome found = race(all, how);
    wrong += found.winner != place ? 1 : 0;
    taken.push_back(found.seconds);
  }
  std::printf("| %s | %zu | %.2f µs | %+.1f%% | %.3f s | %zu of %zu |\n", name, variants,
              best_ns / 1e3, 100 * (nearest_ns / best_ns - 1), median(taken), wrong, taken.size());
  std::fflush(stdout);
}

/// At 2 GHz, these take about 7 µs, and their modes are 1 µs apart.
void report_uneven(double seconds) {
  std::mt19937 random{std::random_device{}()};
  const call noisy = [&](cudaStream_t s) {
    spinning(std::normal_distribution{12'000.0, 800.0}(random))(s);
  };
  const auto two_modes = [&](double slow_share) -> call {
    return [&random, slow_share](cudaStream_t s) {
      spinning(std::bernoulli_distribution{slow_share}(random) ? 13'000 : 11'000)(s);
    };
  };
  const call two_kernels = [](cudaStream_t s) { racing::spin(4'000, s), racing::spin(4'000, s); };

  std::puts("| the best variant | variants | its time | nearest rival | a race | wrong |");
  std::puts("|---|---:|---:|---:|---:|---:|");
  count_errors("normal noise of 6%", noisy, 25, 0.15 * seconds);
  count_errors("two kernels", two_kernels, 10, 0.1 * seconds);
  count_errors("two modes at random", two_modes(0.5), 10, 0.15 * seconds);
  count_errors("70% in the slow mode", two_modes(0.7), 10, 0.15 * seconds);
  count_errors("two modes at random", two_modes(0.5), 240, 0.45 * seconds);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1 && std::string{argv[1]} == "uneven") {
    report_uneven(argc > 2 ? std::max(1.0, std::stod(argv[2])) : 50);
    return 0;
  }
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
