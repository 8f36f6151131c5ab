#include "schedule/series.hpp"
#include "schedule/warnings.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

/// The load between two samples: long enough that sampling leaves the GPU busy 98% of the time.
constexpr seconds burst{0.005};
/// The energy counter has moved by then, or is not going to.
constexpr seconds longest_energy_step{0.25};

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
    const seconds start = host_.now();
    std::optional<energy_mark> first;
    {
      const scoped_range range{host_, "warm-up"};
      for (auto& source : sources_) source.tune();
      while (host_.now() < start + load / 2) take_round();
      first = next_energy_step();
      discard_all();
    }
    const scoped_range range{host_, "sampling"};
    while (host_.now() < start + load) take_round();
    if (const auto last = first ? next_energy_step() : std::nullopt) {
      out_.energy_j =
          (last->joules - first->joules) / static_cast<double>(last->calls - first->calls);
    }
    while (out_.kept.front().ns.empty()) take_round();
    if (gpu_ && busy_ < least_busy * sampled_for_) out_.warnings.push_back(warnings::light_load());
    return std::move(out_);
  }

 private:
  struct energy_mark {
    double joules;
    std::size_t calls;
  };

  /// Keeps up the load until the counter moves, which is the only moment that it is current.
  std::optional<energy_mark> next_energy_step() {
    // One counter cannot tell variants apart, nor a body from its reset.
    if (!gpu_ || sources_.size() != 1 || sources_.front().work().isolated()) return std::nullopt;
    const auto stale = gpu_->energy_j();
    const seconds deadline = host_.now() + longest_energy_step;
    while (stale && host_.now() < deadline) {
      take_round();
      if (const auto now = gpu_->energy_j(); now && now != stale) return energy_mark{*now, calls_};
    }
    return std::nullopt;
  }

  void discard_all() {
    std::fill(out_.kept.begin(), out_.kept.end(), series{});
    busy_ = sampled_for_ = {};
  }

  void take_round() {
    std::vector<reading> round;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      sample_source& source = sources_[i];
      const seconds start = host_.now();
      source.load(burst_calls_[i]);
      const auto taken = source.take();

      const std::size_t calls = burst_calls_[i] + source.batch();
      calls_ += calls;
      const seconds spent = std::max(host_.now() - start, seconds{1e-9});
      burst_calls_[i] = static_cast<std::size_t>(static_cast<double>(calls) * burst / spent);

      if (source.method_changed()) discard_all();
      if (!taken) return;
      round.push_back(*taken);
      busy_ += nanoseconds{taken->ns * static_cast<double>(calls)};
      sampled_for_ += spent;
    }
    for (std::size_t i = 0; i < round.size(); ++i) out_.kept[i].add(round[i]);
  }

  machine& host_;
  device* gpu_;
  std::vector<sample_source>& sources_;
  std::vector<std::size_t> burst_calls_;
  std::size_t calls_ = 0;
  seconds busy_{};
  seconds sampled_for_{};
  sampling_outcome out_;
};

}  // namespace

sampling_outcome sample_sustained(const context& where, std::vector<sample_source>& sources,
                                  seconds load) {
  return sustained_run{where, sources}.run(load);
}

}  // namespace bench::detail
