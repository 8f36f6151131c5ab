#pragma once

#include "case/job.hpp"
#include "platform/device.hpp"
#include "platform/machine.hpp"
#include "support/catch.hpp"
#include "support/warns.hpp"

#include <array>
#include <cmath>
#include <functional>

/// A machine with a virtual clock, whose GPUs and backend do what a test tells them.
namespace script {

using namespace bench;
using namespace bench::detail;
using namespace std::chrono_literals;

struct gpu final : device, observer, sample_control {
  explicit gpu(seconds& clock, int id) : now{clock} {
    about.id = id;
    about.compute_capability = "9.0";
    about.sm_clock_mhz = 2000;
    about.l2_bytes = 1 << 20;
    about.peak_bytes_per_s = 1e12;
  }

  /// A body's way of being work that takes this long.
  void queue(nanoseconds time) {
    queued += time;
    now += time;
    ++calls;
    ++launches;
  }

  struct resources final : case_resources {
    cudaStream_t stream() override { return nullptr; }
    std::pmr::memory_resource* memory_resource(cudaStream_t) override { return nullptr; }
    std::optional<memory_use> take_memory_use() override { return std::nullopt; }
  };
  struct stopwatch final : timer {
    explicit stopwatch(gpu& g) : on{g} {}
    void start() override { on.queued = {}; }
    void stop() override { elapsed = on.queued; }
    gpu& on;
    nanoseconds elapsed{};
  };
  nanoseconds time(workload& work, std::size_t count) {
    stopwatch watch{*this};
    work.run(watch, count);
    return watch.elapsed;
  }

  [[nodiscard]] const device_info& info() const override { return about; }
  [[nodiscard]] std::optional<std::string> serialised_by() const override { return tool; }
  [[nodiscard]] std::vector<warning> lost_checks() const override { return {}; }
  sample_control& control() override { return *this; }
  detail::observer& observer() override { return *this; }

  std::unique_ptr<case_resources> begin_case(const case_needs& /*needs*/) override {
    return std::make_unique<resources>();
  }
  void synchronize() override {
    if (faulted) throw error{"the device faulted"};
  }
  device_health recover() noexcept override {
    if (faulted) return device_health::lost;
    return std::exchange(allocation_failed, false) ? device_health::out_of_memory
                                                   : device_health::good;
  }
  void flush(cudaStream_t, const settings&) override {}
  [[nodiscard]] bool sees_every_stream() const override { return !old_driver; }
  [[nodiscard]] bool traces_freely() const override { return !guest && has_tracer; }
  [[nodiscard]] bool in_worker() const override { return !guest; }
  observation observe(workload& work, const probe& asked) override {
    probes.push_back(asked);
    begin_sample(asked);
    attached |= asked.traced && has_tracer;
    observation call{asked};
    traced_call& trace = call.trace.emplace();
    if (asked.calls != 0) call.gpu_time = time(work, asked.calls);
    trace.operations = call.gpu_time > 0s ? 1 : 0;
    call.empty = asked.gate && (trace.operations == 0 || asked.captured);
    call.other_work = busy_in_background && asked.linger > 0s;
    synchronize();
    if (asked.captured && on_capture) on_capture(call);
    if (!asked.captured && asked.calls != 0 && on_observe) on_observe(call, work);
    if (busy_in_background && asked.calls != 0 && !asked.lingers_first) call.work_left = true;
    if (!asked.traced || !has_tracer) call.trace.reset();
    return call;
  }
  struct traced_sampler final : sampler {
    traced_sampler(gpu& g, workload& w) : on{g}, work{w} {}
    nanoseconds sample(std::size_t calls) override {
      return on.by_timestamps(on.time(work, calls));
    }
    gpu& on;
    workload& work;
  };
  std::unique_ptr<sampler> open_traced(workload& work, bool, traced_time) override {
    attached |= has_tracer;
    return has_tracer ? std::make_unique<traced_sampler>(*this, work) : nullptr;
  }
  void listen_to_other_threads(bool on) override { listening = on; }
  void detach_tracer() noexcept override { detachments += std::exchange(attached, false) ? 1 : 0; }
  void begin_sample(const sample_plan& plan) override {
    gate = plan.gate;
    attached |= plan.part != 0;
    seen = {gate.has_value(), false, false, sm_clock_mhz(), plan.streams, launches};
  }
  sample_conditions end_sample() override {
    synchronize();
    return seen;
  }
  void shift_launch_phase(cudaStream_t, std::size_t count) override { launches += count; }
  [[nodiscard]] nanoseconds timer_tick() const override { return tick; }
  [[nodiscard]] bool heard_other_threads() const override { return other_thread_launched; }
  void drain(cudaStream_t) override {}
  void profile(workload& work) override { time(work, 1); }
  call_evidence inspect(workload& work, const sample_plan& plan, bool flushed) override {
    return on_inspect ? on_inspect() : observer::inspect(work, plan, flushed);
  }
  std::unique_ptr<reference_kernels> open_reference_kernels() override {
    return make_reference_kernels ? make_reference_kernels() : nullptr;
  }
  std::optional<double> sm_clock_mhz() override {
    if (read_clock) return read_clock();
    return now < throttled_until ? 1500 : now < overshoots_until ? 2030 : 2000;
  }
  [[nodiscard]] std::optional<double> max_sm_clock_mhz() const override {
    return has_nvml ? std::optional{2000.0} : std::nullopt;
  }
  telemetry read_telemetry() override {
    return {30.0 * (about.id + 1), {}, has_nvml && now < throttled_until, false};
  }
  /// 300 W, in steps of 50 ms.
  std::future<std::optional<energy_step>> next_energy_step() override {
    const energy_step step{300 * now.count(), now};
    return std::async(std::launch::deferred, [step] { return std::optional{step}; });
  }

  /// A body's way of waiting for the GPU behind the gate.
  void block() {
    if (!gate) return;
    now += *gate;
    seen.gate_expired = true;
  }

  seconds& now;
  device_info about;
  nanoseconds queued{};
  int calls = 0;
  std::size_t launches = 0;  ///< the calls and the empty kernels
  nanoseconds tick{};
  bool other_thread_launched = false;
  bool busy_in_background = false;
  bool guest = false;
  bool old_driver = false;
  bool has_tracer = true;
  bool attached = false;
  bool listening = false;
  int detachments = 0;
  std::vector<probe> probes;
  bool has_nvml = true;
  gate_timeout gate;
  sample_conditions seen;
  bool faulted = false;
  bool allocation_failed = false;
  seconds throttled_until{};
  seconds overshoots_until{};
  std::function<double()> read_clock;  ///< overrides those two
  std::optional<std::string> tool;
  /// It may always fill in the trace, which is then dropped unless the probe was traced.
  std::function<void(observation&, workload&)> on_observe;
  std::function<void(observation&)> on_capture;
  std::function<nanoseconds(nanoseconds)> by_timestamps = [](nanoseconds time) { return time; };
  std::function<call_evidence()> on_inspect;
  std::function<std::unique_ptr<reference_kernels>()> make_reference_kernels;
};

struct collector final : result_collector {
  void on_device_lost() override { ++devices_lost; }
  void on_variant_fault(const std::string& variant, const std::string&) override {
    faulted.push_back(variant);
  }
  int devices_lost = 0;
  std::vector<std::string> faulted;
};

inline stray_work kernel_k(bool early = false) { return {"the kernel k", early, !early}; }

/// Makes a watched call one that has a kernel on another stream.
inline void stray(observation& call, bool early = false) {
  call.trace->stray = kernel_k(early);
  call.trace->several_streams = true;
  call.work_left = !early;
}

/// Makes it one whose work is all on `used`, unless the timer is there.
inline void run_on(cudaStream_t used, observation& call) {
  if (call.asked.stream == used) return;
  stray(call);
  call.trace->other_stream = used;
  call.trace->other_is_default = used == reinterpret_cast<cudaStream_t>(2);
}

inline constexpr nanoseconds timer_cost = 2us;

struct rig : machine, backend {
  struct scripted_sampler final : sampler {
    scripted_sampler(gpu& g, workload& w) : on{g}, work{w} {}
    nanoseconds sample(std::size_t calls) override {
      on.now += 50us;
      return on.time(work, calls) + timer_cost;
    }
    std::optional<timer_overhead> overhead(std::size_t) override { return {{timer_cost, 20ns}}; }
    gpu& on;
    workload& work;
  };

  [[nodiscard]] std::string name() const override { return "scripted"; }
  [[nodiscard]] backend_traits traits() const override { return kind; }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<scripted_sampler>(on(), work);
  }

  std::vector<builtin_backend> backends() override { return {{this}}; }
  void prepare(const machine_needs&) override {}
  std::vector<device_info> devices() override { return {gpus[0].about, gpus[1].about}; }
  software_versions versions() override { return {}; }
  int current_device() override { return device_id; }
  device& open(int id) override { return gpus.at(static_cast<std::size_t>(id)); }
  seconds cuda_startup() override { return {}; }
  seconds now() override { return clock; }
  void sleep(seconds time) override { clock += time; }
  void push_range(const std::string& range) override { ranges.push_back(range), ++open_ranges; }
  void pop_range() noexcept override { --open_ranges; }

  gpu& on() { return gpus.at(static_cast<std::size_t>(device_id)); }

  std::vector<result> run_all(std::function<void(state&)> function) {
    seen = {};
    job j{"b", axes, std::move(function), how, build, device_id, {this}, &cancel};
    j.faulted_variants = faulted_variants;
    j.competes = competes;
    j.time_to_beat = time_to_beat;
    run_job(*this, j, seen);
    return seen.results;
  }
  result run(std::function<void(state&)> function) {
    const auto results = run_all(std::move(function));
    REQUIRE(results.size() == 1);
    return results[0];
  }
  /// Measures a body whose nth call, from 1, takes `time(n)`.
  result time(const std::function<nanoseconds(int)>& time_of_call) {
    int n = 0;
    return run([&](state& s) { s.measure([&] { on().queue(time_of_call(++n)); }); });
  }
  result time(nanoseconds each) {
    return time([=](int) { return each; });
  }

  seconds clock{};
  std::array<gpu, 2> gpus{gpu{clock, 0}, gpu{clock, 1}};
  int device_id = 0;
  backend_traits kind;
  settings how;
  std::vector<axis_value> axes;
  build_flags build;
  cancellation cancel;
  std::map<std::string, std::string> faulted_variants;
  bool competes = false;
  std::map<std::string, double> time_to_beat;
  collector seen;
  std::vector<std::string> ranges;
  int open_ranges = 0;
};

inline double ns(const result& r) {
  INFO(r.message.value_or(""));
  REQUIRE(r.status == status::ok);
  return r.time_ns->estimate;
}

inline void check_no_time(const result& r, status expected, const std::string& phrase) {
  CHECK(r.status == expected);
  CHECK_FALSE(r.time_ns);
  CHECK(r.samples_ns.empty());
  CHECK_THAT(r.message.value_or(""), ContainsSubstring(phrase));
}

}  // namespace script
