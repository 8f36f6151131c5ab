// Uses every public name that release 1.1 added. It must go on compiling and passing as it is: add
// a file for a later release, and never edit this one to suit a change.

#include <bench/bench.hpp>
#include <bench/event_sampler.hpp>
#include <bench/measure.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace {

using namespace std::chrono_literals;

template <class... Ts>
void use(const Ts&... things) {
  (bench::do_not_optimize(things), ...);
}

/// It never opens here, since that needs a GPU.
class on_events final : public bench::backend {
  struct own_queueing final : bench::event_sampler {
    using event_sampler::event_sampler;
    bench::nanoseconds sample(std::size_t /*calls*/) override {
      return time([] {});
    }
  };

 public:
  [[nodiscard]] std::string name() const override { return "on_events"; }
  [[nodiscard]] bench::backend_traits traits() const override {
    bench::backend_traits t;
    t.breakdown = t.counters = false;
    return t;
  }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    if (work.isolated()) return std::make_unique<bench::event_sampler>(work, traits());
    return std::make_unique<own_queueing>(work, traits());
  }
};
BENCH_BACKEND(on_events);

void add_up(const std::vector<int>& numbers, int times) {
  for (int i = 0; i < times; ++i) {
    for (const int number : numbers) use(number);
  }
}

void raced(bench::state& s) {
  const auto& numbers = s.shared<std::vector<int>>({}, [] { return std::vector<int>(64, 1); });
  s.flops(64, bench::arithmetic::int8).waits();
  s.variant("slow", [&] { add_up(numbers, 100); }).variant_reset([] {});
  s.variant("quick", [&] { add_up(numbers, 1); }).variant_check([] { return true; });
  s.race();
  s.metric("variants", static_cast<double>(s.results().size()));
}
BENCH(raced).cpu().axis("n", {1, 2}).warm_up(1ms).recheck();

void read_everything(const bench::result& r) {
  use(r.cause, r.operation_count, r.work.arithmetic, r.busy_passes_ns);
  if (r.busy_ns) use(r.busy_ns->estimate, r.busy_ns->ci_low, r.busy_ns->ci_high);
  if (const auto& l = r.limit) {
    use(l->by, l->time_ns, l->share, l->launch_ns, l->memory_ns, l->compute_ns);
  }
  for (const bench::finding& f : r.findings) {
    use(f.code, f.kernel, f.evidence, f.remedy, f.severity);
  }
  use(bench::launch_shape{}.cluster, bench::race_standing{bench::race_outcome::tied});
  using bench::arithmetic, bench::failure_cause, bench::limited_by;
  use(arithmetic::fp64, arithmetic::fp32, arithmetic::tf32, arithmetic::fp16, arithmetic::bf16,
      arithmetic::fp8, limited_by::memory, limited_by::compute, limited_by::launch);
  use(failure_cause::benchmark, failure_cause::check, failure_cause::no_work,
      failure_cause::stray_work, failure_cause::cuda_error, failure_cause::out_of_memory,
      failure_cause::device_lost, failure_cause::tracing, failure_cause::no_device,
      failure_cause::crash, failure_cause::timeout, failure_cause::cancelled);
}

bool races_in_process() {
  bench::settings how;
  how.timeout = 100ms;
  how.peaks = {{"memory", 3e12}};
  use(how.warm_up, how.recheck, how.explain);
  const std::vector<bench::result> results = bench::measure_case(raced, "cpu", how);
  read_everything(results.at(1));
  bench::write_results("api_1_1_in_process.json", results);
  return results[0].race.value().outcome == bench::race_outcome::beaten &&
         results[1].race.value().outcome == bench::race_outcome::best &&
         results[1].metrics.at(0).value == 2;
}

}  // namespace

int main(int argc, char** argv) try {
  return races_in_process() ? bench::program{}.run(argc, argv) : 3;
} catch (const std::exception&) {
  return 4;
}
