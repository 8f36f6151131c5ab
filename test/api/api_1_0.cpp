// Uses every public name of release 1.0. It must go on compiling and passing as it is: add a file
// for a later release, and never edit this one to suit a change.

#include <bench/backend.hpp>
#include <bench/bench.hpp>
#include <bench/measure.hpp>
#include <bench/rotating.hpp>

#include <chrono>
#include <memory_resource>
#include <string>
#include <vector>

struct pixel {};
BENCH_TYPE_NAME("px", pixel);

namespace {

using namespace std::chrono_literals;
using bench::do_not_optimize;

template <class... Ts>
void use(const Ts&... things) {
  (do_not_optimize(things), ...);
}

int scale = 0;
bool loud = false;

template <class T>
void host_typed(bench::state& s) {
  int n = s.axis<int>("n");
  use(s.axis<double>("x"), s.axis<std::string>("word"), s.axis<bench::value>("word").text());
  if (n > 2) return s.skip("too large");
  s.items(1).bytes(4).bytes(4, 4).flops(2).metric("plain", 1).metric("with unit", 1, "ulp");
  s.reset([&] { n = 0; }).check([&] { return n == 2 && loud; });
  s.measure([&] { n += scale; });
}
BENCH_TYPES(host_typed, "T", float, pixel)
    .cpu()
    .axis("n", bench::range(1, 3, 1))
    .axis("x", {0.5, 1.5})
    .axis("word", {"a", "b"})
    .zip({"x", "word"})
    .fixed("word");

enum class order { rows, columns };

template <class T, class Order>
void host_product(bench::state& s) {
  s.variant("plain", [] { use(Order::value); });
  s.variant("manual", [](bench::timer& t) { t.start(), use(T{}), t.stop(); });
  s.measure();
}
BENCH_TYPE_PRODUCT(host_product, bench::types<int>{"T"},
                   bench::constants<order::rows, order::columns>{"order"})
    .cpu();

void on_device(bench::state& s) {
  s.stream(s.stream()).reset([](cudaStream_t) {});
  use(s.device(), s.memory_resource()->allocate(1), s.memory_resource(s.stream()));
  bench::rotating copies{s, 1 << 20, [] { return 0; }};
  s.variant("plain", [&](cudaStream_t) {
    use(copies.upcoming(), copies.next(), copies.latest(), copies[0], copies.size());
  });
  s.variant("manual", [](cudaStream_t, bench::timer& t) { t.start(), t.stop(); });
  s.measure();
}
BENCH(on_device)
    .name("device")
    .axis("n", bench::powers_of_two(1, 3, 2))
    .precision(1)
    .precision_floor(10ns)
    .min_samples(5)
    .samples(5)
    .timeout(1s)
    .flush(bench::flush_mode::dirty)
    .keep_persisting_l2()
    .sustain(1s);
BENCH_DEVICE_SETUP([](int) {});

struct my_sampler final : bench::sampler, bench::timer {
  explicit my_sampler(bench::workload& w) : work{w} {}
  bench::nanoseconds sample(std::size_t calls) override {
    work.run(*this, calls);
    work.synchronize();
    return 7ns;
  }
  std::optional<bench::timer_overhead> overhead(std::size_t) override { return {{2ns, 1ns}}; }
  void annotate(bench::result& r) override { r.metrics.push_back({"mine", 1, ""}); }
  void start() override {
    work.flush();
    if (!work.stream()) return;
    bench::stream_gate gate{work.stream()};
    gate.open();
    use(gate.expired(), work.isolated(), work.launches_graph(), work.settings().flush);
  }
  void stop() override {}
  bench::workload& work;
};

struct mine final : bench::backend {
  [[nodiscard]] std::string name() const override { return "mine"; }
  [[nodiscard]] bench::backend_traits traits() const override {
    bench::backend_traits t;
    t.batched = t.flushed = t.captured = t.every_stream = false;
    t.host_timed = true;
    return t;
  }
  std::unique_ptr<bench::sampler> open(bench::workload& work) override {
    if (work.isolated()) throw bench::unsupported{"isolated"};
    return std::make_unique<my_sampler>(work);
  }
};
BENCH_BACKEND(mine);

void read_everything(const bench::result& r) {
  use(r.id, r.benchmark, r.backend, r.device, r.message, r.samples_ns, r.samples_sm_clock_mhz,
      r.passes_ns, r.sample_count, r.discarded_samples, r.batch, r.gated, r.isolated, r.wall_s,
      r.work.items, r.work.bytes_read, r.work.bytes_written, r.work.flops, r.settings, r.counters);
  const bench::conditions& c = r.conditions;
  use(c.sm_clock_mhz, c.power_w, c.temperature_c, c.energy_j, c.throttle_reasons);
  for (const bench::axis_value& a : r.axes) {
    use(a.name, a.value.type() == bench::value::kind::text, a.value.integer(), a.value.floating());
  }
  for (const bench::warning& w : r.warnings) use(w.code, w.message);
  for (const bench::metric& m : r.metrics) use(m.name, m.value, m.unit);
  if (const auto& t = r.time_ns)
    use(t->ci_low, t->ci_high, t->median, t->mean, t->min, t->max, t->stddev);
  if (const auto& k = r.calibration) use(k->raw_ns, k->overhead_ns, k->uncertainty_ns);
  if (r.speedup) use(r.speedup->estimate, r.speedup->baseline);
  if (r.memory) use(r.memory->allocations, r.memory->peak_bytes);
  if (const auto& b = r.breakdown) {
    use(b->span_ns, b->busy_ns, b->idle_ns);
    for (const bench::operation_total& o : b->operations) {
      use(o.name, o.kind, o.count, o.time_ns, o.share);
      if (o.shape) use(o.shape->grid, o.shape->block, o.shape->registers, o.shape->shared_bytes);
    }
    for (const bench::range_total& g : b->ranges) use(g.name, g.count, g.time_ns);
    for (const bench::timeline_entry& e : b->timeline) {
      use(e.name, e.kind, e.stream, e.start_ns, e.duration_ns, e.range);
    }
  }
  using bench::operation_kind, bench::regime, bench::status, bench::stop_reason;
  use(status::skipped, status::unsupported, status::failed, regime::rested, regime::sustained,
      stop_reason::precision, stop_reason::samples, stop_reason::timeout, stop_reason::sustain,
      operation_kind::kernel, operation_kind::copy, operation_kind::memset, r.regime);
}

bool measures_in_process() {
  bench::settings how;
  use(how.precision_percent, how.precision_floor, how.min_samples, how.timeout, how.samples,
      how.keep_persisting_l2, how.sustain, how.counters, how.timeline, how.profile,
      bench::flush_mode::clean, bench::flush_mode::none);
  how.stop_when = [](const bench::sampling_progress& p) {
    use(p.samples_ns[0], p.estimate, p.half_width, p.elapsed);
    return p.count >= 12;
  };
  const bench::result r = bench::measure([] {}, "mine", how);
  read_everything(r);
  read_everything(bench::measure_case([](bench::state& s) { s.skip("no"); }, "cpu", how).at(0));
  static_assert(std::is_base_of_v<bench::error, bench::usage_error>);
  return r.status == bench::status::ok && r.time_ns->estimate == 5 &&
         r.stop == bench::stop_reason::rule;
}

}  // namespace

int main(int argc, char** argv) {
  if (!measures_in_process()) return 3;
  bench::on_device_setup([](int) {});
  return bench::program{}
      .option("--scale", "A number", [](const std::string& text) { scale = std::stoi(text); })
      .flag("--loud", "A flag", [] { loud = true; })
      .on_parsed([] {
        bench::add("host_added", [](bench::state& s) { s.measure([] { use(scale); }); })
            .cpu()
            .axis("n", std::vector{scale})
            .stop_when([](const bench::sampling_progress&) { return true; });
      })
      .run(argc, argv);
}
