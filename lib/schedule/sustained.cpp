#include "schedule/series.hpp"
#include "schedule/warnings.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The load between two samples: long enough that sampling leaves the GPU busy 98% of the time.
constexpr seconds burst{0.005};
/// A body that keeps the GPU busy for less of the time than this is no continuous load.
constexpr double least_busy = 0.8;

class sustained_run {
 public:
  sustained_run(const context& where, std::vector<sample_source>& sources)
      : host_{where.host}, gpu_{where.gpu}, sources_{sources}, burst_calls_(sources.size(), 0) {
    out_.kept.resize(sources.size());
    out_.stop = stop_reason::sustain;
  }

  sampling_outcome run(seconds load) && {
    std::optional<energy_step> first;
    {
      const scoped_range range{host_, "warm-up"};
      for (auto& source : sources_) source.tune();
      keep_loaded(load / 2);
      first = next_energy_step();
    }
    const scoped_range range{host_, "sampling"};
    discard_all();
    keep_loaded(load / 2);
    const auto last = first ? next_energy_step() : std::nullopt;
    while (out_.kept.front().ns.empty()) take_round();

    const seconds sampled_for = host_.now() - sampling_since_;
    if (last) {
      const double watts = (last->joules - first->joules) / (last->at - first->at).count();
      out_.energy_j = watts * sampled_for.count() / static_cast<double>(calls_);
    }
    if (gpu_ && busy_ < least_busy * sampled_for) out_.warnings.push_back(warnings::light_load());
    return std::move(out_);
  }

 private:
  void keep_loaded(seconds span) {
    for (const seconds end = host_.now() + span; host_.now() < end;) take_round();
  }

  std::optional<energy_step> next_energy_step() {
    // One counter cannot tell variants apart, nor a body from its reset.
    if (!gpu_ || sources_.size() != 1 || sources_.front().work().isolated()) return std::nullopt;
    auto step = gpu_->next_energy_step();
    while (step.wait_for(seconds{}) == std::future_status::timeout) take_round();
    return step.get();
  }

  void discard_all() {
    std::fill(out_.kept.begin(), out_.kept.end(), series{});
    calls_ = 0;
    busy_ = {};
    sampling_since_ = host_.now();
  }

  void take_round() {
    std::vector<reading> round;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      sample_source& source = sources_[i];
      const seconds start = host_.now();
      source.load(burst_calls_[i]);
      const auto taken = source.take();

      const std::size_t calls = burst_calls_[i] + source.batch();
      const nanoseconds running{taken ? taken->ns * static_cast<double>(calls) : 1};
      // The first sample may be one that tuning left, and so seem to take no time.
      const seconds spent = std::max<seconds>(host_.now() - start, running);
      burst_calls_[i] = static_cast<std::size_t>(static_cast<double>(calls) * burst / spent);

      calls_ += calls;
      if (source.method_changed()) discard_all();
      if (!taken) return;
      round.push_back(*taken);
      busy_ += running;
    }
    for (std::size_t i = 0; i < round.size(); ++i) out_.kept[i].add(round[i]);
  }

  machine& host_;
  device* gpu_;
  std::vector<sample_source>& sources_;
  std::vector<std::size_t> burst_calls_;
  std::size_t calls_ = 0;
  seconds busy_{};
  seconds sampling_since_{};
  sampling_outcome out_;
};

}  // namespace

sampling_outcome sample_sustained(const context& where, std::vector<sample_source>& sources,
                                  seconds load) {
  return sustained_run{where, sources}.run(load);
}

}  // namespace bench::detail
