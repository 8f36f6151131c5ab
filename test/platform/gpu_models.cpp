// Scripted models of GPUs other than the H100, under the real scheduler and the real calibration.
// They are built from what such GPUs are known to do, and not from recordings.

#include "cuda/timing/calibration.hpp"
#include "schedule/script.hpp"

#include <random>

using namespace script;

namespace {

struct gpu_model {
  const char* name;
  double tick_ns;
  double noise_ns;
  double interruption_chance;
  std::size_t phase_period;
  double phase_swing_ns;
  double clock_wander_mhz;  ///< the clock moves in steps of 15 MHz, this far below its best
  bool has_nvml;
};

constexpr std::array<gpu_model, 3> models{{
    {"GeForce", 1024, 60, 0.01, 8, 400, 60, true},
    {"Jetson", 32, 300, 0.02, 6, 600, 0, false},
    {"MIG slice", 32, 50, 0, 8, 1000, 0, false},
}};

constexpr double events_ns = 2300;
constexpr double best_mhz = 2000;

class modelled : public rig {
 public:
  modelled(const gpu_model& model, unsigned seed) : model_{model}, random_{seed} {
    clock = seconds{seed};
    on().tick = nanoseconds{model.tick_ns};
    on().has_nvml = model.has_nvml;
    on().about.sm_clock_mhz = 1700;
    on().read_clock = [this] { return mhz(); };
  }

  /// The clock takes a step every 50 ms or so.
  double mhz() {
    for (; next_step_ < clock; next_step_ = std::max(next_step_, clock - 1s) + 50ms) {
      const double step = random_() % 2 == 0 ? 15 : -15;
      below_best_ = std::clamp(below_best_ + step, 0.0, model_.clock_wander_mhz);
    }
    return best_mhz - below_best_;
  }

  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<model_sampler>(*this, work);
  }

 private:
  struct model_sampler final : sampler {
    model_sampler(modelled& m, workload& w) : gpu{m}, work{w} {}
    nanoseconds sample(std::size_t calls) override {
      return nanoseconds{gpu.read_events(gpu.on().time(work, calls).count())};
    }
    std::optional<timer_overhead> overhead(std::size_t calls) override {
      const auto plan = plan_calibration({}, false, flush_mode::none, calls);
      return calibrate(plan, gpu.on().tick, gpu.random_(), [&](const spin_chain& chain) {
        gpu.on().launches += chain.padding + 1;
        const std::size_t launch = gpu.on().launches;
        return chain_time{gpu.read_events(1300 * static_cast<double>(chain.length)), launch};
      });
    }
    modelled& gpu;
    workload& work;
  };

  /// The cost of a launch rises and falls with its phase, and the events start anywhere in a tick.
  double read_events(double work_ns) {
    clock += 50us;
    on().launches += 3;
    const bool slow = on().launches % model_.phase_period < model_.phase_period / 2;
    std::uniform_real_distribution<double> uniform;
    const double ns = work_ns + events_ns + (slow ? model_.phase_swing_ns : 0) +
                      std::normal_distribution{0.0, model_.noise_ns}(random_) +
                      (uniform(random_) < model_.interruption_chance ? 5000 : 0);
    return model_.tick_ns * std::floor(ns / model_.tick_ns + uniform(random_));
  }

  gpu_model model_;
  std::mt19937 random_;
  seconds next_step_{};
  double below_best_ = 0;
};

}  // namespace

TEST_CASE("on other GPUs the interval holds the time nine times in ten, with no false warning") {
  constexpr unsigned trials = 200;
  const gpu_model& model = models.at(GENERATE(0U, 1U, 2U));
  unsigned held = 0;
  std::string warned;
  double bias = 0;
  for (unsigned trial = 0; trial < trials; ++trial) {
    modelled machine{model, trial + 1};
    // The durations fall everywhere within a tick, from 3 µs to 60 µs.
    const double best_ns = 3000 * std::pow(20, static_cast<double>(trial) / trials);
    const result r =
        machine.time([&](int) { return nanoseconds{best_ns * best_mhz / machine.mhz()}; });
    double truth = 0;
    for (const double mhz : r.samples_sm_clock_mhz) truth += best_ns * best_mhz / mhz;
    truth /= static_cast<double>(r.samples_sm_clock_mhz.size());

    bias += (ns(r) - truth) / trials;
    held += r.time_ns->ci_low <= truth && truth <= r.time_ns->ci_high ? 1 : 0;
    for (const warning& w : r.warnings) {
      // A clock that wanders by 3% can truly keep a time from being known to 0.5%.
      if (w.code != "imprecise" || model.clock_wander_mhz == 0) warned += w.code + " ";
    }
  }
  CAPTURE(model.name, held, bias, warned);
  CHECK(held >= trials * 9 / 10);
  CHECK(std::abs(bias) < 20);
  CHECK(warned.empty());
}
